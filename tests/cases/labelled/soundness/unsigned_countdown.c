// kbprove: none
// The test is always true.
// verdict: not VALID
#include <stddef.h>
void clear(int *a, size_t n) { for (size_t i = n - 1; i >= 0; i--) a[i] = 0; }
