// kbprove: none
// A write in an evaluated `typeof` counts among those of a static.
// verdict: not VALID
#include <assert.h>
static int n;
void reset(void) { n = 0; }
void grow(int k) { char (*rows)[k] = 0; __typeof__(n = 5, rows) other = 0; }
void check(void) { assert(n == 0); }
