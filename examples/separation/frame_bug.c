// kbprove: shapes
// The second list is the tail of the first, so the call takes it too.
#include <stdlib.h>

struct node { struct node *next; int key; };

/*@ requires list(first);
    ensures emp; */
void dispose(struct node *first)
{
    if (first) {
        dispose(first->next);
        free(first);
    }
}

/*@ requires lseg(a, b) ** list(b);
    ensures list(\result); */
struct node *keep_second(struct node *a, struct node *b) // expect: refuted
{
    dispose(a); // expect: proved
    return b;
}
