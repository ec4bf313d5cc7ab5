// kbprove: none
// `strtok_r` goes on in a buffer that has been freed.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>
int f(char *b) { char *rest; strtok_r(b, " ", &rest); free(b); return !strtok_r(NULL, " ", &rest); }
