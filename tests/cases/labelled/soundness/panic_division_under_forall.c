// kbprove: none
// Panics at logic/model.rs:72, "only closed terms have values". A division under a quantifier records a
// BlurKind::Overflow whose condition has the bound variable in it. vc/arithmetic.rs, arithmetic.
#include <assert.h>

/*@ requires \forall integer i; 0 <= i < n ==> a[i] % b[i] == 0; */
void divisible(int *a, int *b, int n)
{
    assert(n == 0); // expect: refuted
}
