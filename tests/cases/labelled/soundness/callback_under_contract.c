// kbprove: none
// What a function with a contract calls through a pointer is checked for each caller.
#include <assert.h>

/*@ requires x > 0; assigns \nothing; */
void positive(int x) { assert(x > 0); }

/*@ requires f != \null; */
void apply(void (*f)(int), int x) { f(x); } // expect: refuted

void by_contract(int x)
{
    apply(positive, x);
    assert(x > 0);
}

static void check(int x) { assert(x > 0); } // expect: refuted
void inlined(void)
{
    check(1);
    apply(check, 0);
}
