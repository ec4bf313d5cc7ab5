// kbprove: none
// `strtok` goes on in a buffer that has been freed.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>
int main(void) { char *b = strdup("a b"); if (!b) return 1; strtok(b, " "); free(b); return !strtok(NULL, " "); }
