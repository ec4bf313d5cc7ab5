// kbprove: shapes
// Neither variable confines the other.
// verdict: not VALID
#include <stdint.h>
#include <limits.h>
#include <assert.h>
/*@ requires \exists integer v, w; emp && v == w && v >= k; */
void f(unsigned long k) { assert(k <= LONG_MAX); }
