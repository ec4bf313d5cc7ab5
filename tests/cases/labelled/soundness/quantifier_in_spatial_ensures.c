// kbprove: dll
// The callee's quantifier met no object that is hidden from it.
// verdict: not VALID
#include <assert.h>
struct node { struct node *next, *prev; };
/*@ requires \write(*c |-> _);
    ensures \write(*c |-> _ && (\forall struct node *q; \valid(q) ==> q->next != \null)); */
void f(int *c) { *c = 1; }
int main(void) {
    int c = 0;
    struct node x = {0, 0}, *p = &x;
    f(&c);
    assert(p->next != 0);
    return 0;
}
