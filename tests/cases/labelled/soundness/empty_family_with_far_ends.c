// kbprove: none
// The range is empty, though its first end would wrap to -1.
// verdict: not VALID
#include <stdint.h>
#include <stddef.h>
/*@ requires \read(\forall integer i; lo <= i < hi ==> a[i] |-> _); */
int g(int *a, size_t lo, size_t hi) { return lo == SIZE_MAX && hi == 1 ? a[0] : 0; }
