// kbprove: sorted
// The order of the keys is one of the axioms.
#include <assert.h>
#include <stddef.h>

struct node { struct node *next, *prev; int key; };

// The neighbours of a removed node are in order, because each was in order with it.
/*@ ensures \detached(n); */
void take_out(struct node *n) // expect: proved
{
    if (n->prev != NULL)
        n->prev->next = n->next;
    if (n->next != NULL)
        n->next->prev = n->prev;
}

int spread(struct node *first) // expect: proved
{
    struct node *last = first;
    /*@ loop invariant last->key >= first->key; */
    while (last->next != NULL) // expect: proved
        last = last->next;
    assert(last->key >= first->key); // expect: proved
    return last->key != first->key;
}
