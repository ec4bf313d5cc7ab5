// kbprove: none
// The last node that is kept still points at those that are freed.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; };

int keep_below(struct node *first, int limit)
{
    struct node *last = first;
    for (struct node *node = first; node && node->key < limit; node = node->next)
        last = node;
    for (struct node *node = last->next, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    int key = 0;
    for (struct node *node = first; node; node = node->next)
        key = node->key;
    return key;
}
