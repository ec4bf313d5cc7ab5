// kbprove: shapes
// An empty range does not confine its ends.
// verdict: not VALID
#include <stdint.h>
#include <limits.h>
#include <assert.h>
/*@ requires \exists integer n; \read(a[n .. 3] |-> _) && n == k; */
void f(int *a, unsigned long k) { assert(k <= LONG_MAX); }
