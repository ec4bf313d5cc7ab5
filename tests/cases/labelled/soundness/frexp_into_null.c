// kbprove: none
// The header does not mark the output `nonnull`.
// verdict: not VALID
#include <math.h>
#include <stddef.h>
int main(void) { frexp(1.5, NULL); return 0; }
