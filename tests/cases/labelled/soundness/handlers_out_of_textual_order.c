// kbprove: none
// The jumps register `use` first, so it runs last.
// verdict: not VALID
#include <stdlib.h>
static int *b;
static void done(void) { free(b); }
static void use(void) { if (b) *b = 1; }
int main(void) { b = malloc(4); goto second; first: atexit(done); return 0; second: atexit(use); goto first; }
