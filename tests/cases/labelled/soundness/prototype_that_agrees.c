// kbprove: none tests/cases/linked/half.c
// A declaration with no prototype is called as the definition asks.
// verdict: VALID
#include <assert.h>
long half();
int main(void) { assert(half(-4L) == -2); }
