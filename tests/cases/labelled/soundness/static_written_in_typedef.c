// kbprove: none
// A write in a `typedef` counts among those of a static.
// verdict: not VALID
#include <assert.h>
static int n;
void reset(void) { n = 0; }
void grow(void) { typedef char row[n = 5]; }
void check(void) { assert(n == 0); }
