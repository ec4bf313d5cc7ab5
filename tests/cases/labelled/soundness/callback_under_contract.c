// kbprove: none
// A contracted callee's body runs quietly, as its own check is taken to cover its claims. That check does not know the
// target of a function pointer, so the callback's `requires` and asserts are checked by nobody, and are then assumed.
// vc/contracts.rs, call_by_contract (`inline(.., true)`); vc/calls.rs, push_frame (is_quiet is inherited).
#include <assert.h>

/*@ requires x > 0; assigns \nothing; */
void positive(int x) { assert(x > 0); }

/*@ requires f != \null; */
void apply(void (*f)(int), int x) { f(x); }

void by_contract(int x)
{
    apply(positive, x); // never: proved
    assert(x > 0); // never: proved
}

static void check(int x) { assert(x > 0); } // expect: refuted
void inlined(void)
{
    check(1);
    apply(check, 0);
}
