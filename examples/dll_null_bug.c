// kbprove: dll_null
// What holds of rings fails for lists that end: both successors may be NULL.
#include <assert.h>

struct node { struct node *next, *prev; };

void step(struct node *x, struct node *y) // expect: proved
{
    assume(x != y);
    x = x->next;
    y = y->next;
    assert(x != y); // expect: refuted
}
