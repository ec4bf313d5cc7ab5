// kbprove: none
// The count wraps if the string is empty.
// verdict: not VALID
#include <string.h>
void chop(char *target, const char *s) { memcpy(target, s, strlen(s) - 1); }
