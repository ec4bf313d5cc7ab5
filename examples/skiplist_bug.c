// kbprove: skiplist
// The list is cut, but a skip pointer still jumps across the cut.
#include <stddef.h>

struct node { struct node *next, *prev, *skip; };

void cut_after(struct node *n) // expect: refuted
{
    if (n->next == NULL)
        return;
    n->next->prev = NULL;
    n->next = NULL;
    n->skip = NULL;
}
