// kbprove: none
// The handler frees what `main` has freed.
// verdict: INVALID
#include <stdlib.h>
static char *buffer;
static void leave(void) { free(buffer); }
int main(void) { atexit(leave); buffer = malloc(4); free(buffer); }
