// kbprove: shapes
// The link is read from a node that has been freed.
#include <stdlib.h>

struct node { struct node *next; int key; };

/*@ requires list(first);
    ensures emp; */
void dispose(struct node *first)
{
    //@ loop invariant list(first);
    while (first) {
        free(first);
        first = first->next; // expect: refuted
    }
}
