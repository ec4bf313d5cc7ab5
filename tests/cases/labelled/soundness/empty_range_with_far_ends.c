// kbprove: shapes
// The range is empty, though its first end would wrap to -1.
// verdict: not VALID
#include <stddef.h>
#include <stdint.h>
#include <limits.h>
#include <assert.h>
/*@ requires \write(a[lo .. hi] |-> _); ensures \write(a[lo .. hi] |-> _); */
void f(int *a, size_t lo, size_t hi) { if (lo == SIZE_MAX && hi == 0) a[0] = 1; }
