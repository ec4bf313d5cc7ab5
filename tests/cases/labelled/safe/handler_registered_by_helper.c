// kbprove: none
// A helper that is called once registers its handler once.
// verdict: VALID
#include <stdlib.h>
static int *b;
static void done(void) { free(b); }
static void init(void) { b = malloc(4); atexit(done); }
int main(void) { init(); }
