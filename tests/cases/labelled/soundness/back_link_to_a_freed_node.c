// kbprove: none
// In any doubly linked list, the successor leads back to the node that has been freed.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };

int drop(struct node *node)
{
    struct node *next = node->next;
    free(node);
    return next->prev->key;
}
