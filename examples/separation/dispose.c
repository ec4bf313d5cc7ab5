// kbprove: shapes
// The function owns the list, and `emp` says that none of it is left.
#include <stdlib.h>

struct node { struct node *next; int key; };

/*@ requires list(first);
    ensures emp; */
void dispose(struct node *first) // expect: proved
{
    //@ loop invariant list(first);
    while (first) { // expect: proved
        struct node *next = first->next;
        free(first); // expect: proved
        first = next;
    }
} // expect: proved
