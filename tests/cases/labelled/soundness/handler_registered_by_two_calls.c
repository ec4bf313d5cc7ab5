// kbprove: none
// The handler runs once for each call.
// verdict: not VALID
#include <stdlib.h>
static int *b;
static void done(void) { free(b); }
static void reg(void) { atexit(done); }
int main(void) { b = malloc(4); reg(); reg(); }
