// kbprove: none
// Two pointers into one string cannot be needed apart, however they were chosen.
#include <string.h>

void trim(char *s) { strcpy(s, s[0] == '-' ? s + 1 : s + 2); } // expect: refuted
void pick(char *to, char *a, char *b, int c) { strcpy(to, c ? a : b); } // expect: proved
