// kbprove: none tests/cases/linked/half.c
// The definition returns a `long`.
// verdict: not VALID
#include <assert.h>
int half(long x);
int main(void) { assert(half(-4) == -2); }
