// kbprove: one_way.ax
// What holds only because the heap is finite is never refuted.
#include <assert.h>

struct node { struct node *next, *prev; };

void converse(struct node *x)
{
    assert(x->prev->next == x); // expect: unknown
}
