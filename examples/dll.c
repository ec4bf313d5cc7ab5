// kbprove: dll
// Circular doubly linked lists.
#include <assert.h>

struct node { struct node *next, *prev; };

// Two different nodes have different successors, since prev leads back from each.
void step(struct node *x, struct node *y) // expect: proved
{
    assume(x != y);
    x = x->next;
    y = y->next;
    assert(x != y); // expect: proved
}

/*@ requires \detached(n) && pos != n; */
void insert_after(struct node *pos, struct node *n) // expect: proved
{
    n->next = pos->next;
    n->prev = pos;
    pos->next->prev = n;
    pos->next = n;
}

/*@ ensures \detached(n); */
void take_out(struct node *n) // expect: proved
{
    n->prev->next = n->next;
    n->next->prev = n->prev;
}
