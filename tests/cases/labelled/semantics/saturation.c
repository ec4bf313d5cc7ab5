// kbprove: braid.ax
// Axioms that completion cannot finish still prove what follows from them.
#include <assert.h>

struct node { struct node *a, *b; };

void far(struct node *x)
{
    assert(x->a->b->a->a->a->a == x->b->b->b->b->a->b); // expect: proved
    assert(x->a->b == x->b->a); // expect: refuted
}
