// kbprove: none
// A write in the type of a parameter counts among those of a static.
// verdict: not VALID
#include <assert.h>
static int n;
void reset(void) { n = 0; }
void grow(char (*rows)[n = 5]) {}
void check(void) { assert(n == 0); }
