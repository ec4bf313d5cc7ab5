// kbprove: none
// An empty range says nothing of its ends.
// verdict: not VALID
#include <assert.h>
/*@ requires a[0..n-1] |-> _; ensures a[0..n-1] |-> _; */
void f(int *a, long n) { assert(n > -(1L << 50)); }
