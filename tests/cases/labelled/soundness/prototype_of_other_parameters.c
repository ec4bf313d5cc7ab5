// kbprove: none tests/cases/linked/half.c
// The definition takes a `long`.
// verdict: not VALID
#include <assert.h>
int half(int x);
int main(void) { assert(half(-4) == -2); }
