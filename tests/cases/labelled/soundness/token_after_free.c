// kbprove: none
// The token lies in the buffer that has been freed.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void f(char *b) { char *token = strtok(b, " "); free(b); if (token) puts(token); }
