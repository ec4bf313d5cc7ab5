// kbprove: none
// The token lies in the local buffer.
// verdict: not VALID
#include <string.h>
char *token;
void f(void) { char line[] = "a b"; token = strtok(line, " "); }
