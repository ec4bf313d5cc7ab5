// kbprove: none
// A write in an array's length counts among those of a static.
// verdict: not VALID
#include <assert.h>
static int n;
void reset(void) { n = 0; }
void grow(void) { char b[n = 5]; b[0] = 0; }
void check(void) { assert(n == 0); }
