// kbprove: none
// A division under a quantifier may be undefined for some values only.
#include <assert.h>

/*@ requires \forall integer i; 0 <= i < n ==> a[i] % b[i] == 0; */
void divisible(int *a, int *b, int n)
{
    assert(n == 0); // never: proved
}
