// kbprove: none
// The handler runs once for each turn.
// verdict: not VALID
#include <stdlib.h>
static int *b;
static void done(void) { free(b); }
int main(void) { b = malloc(4); for (int i = 0; i < 2; i++) atexit(done); }
