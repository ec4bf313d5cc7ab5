// kbprove: none
// The destructor frees what `main` has freed.
// verdict: INVALID
#include <stdlib.h>
static char *buf;
__attribute__((destructor)) static void fini(void) { free(buf); }
int main(void) { buf = malloc(4); free(buf); return 0; }
