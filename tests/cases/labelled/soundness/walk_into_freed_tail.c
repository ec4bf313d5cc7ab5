// kbprove: none
// The first node still points at the tail that is freed.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; int *value; };

static void free_all(struct node *node)
{
    while (node) {
        struct node *next = node->next;
        free(node);
        node = next;
    }
}

int truncate_and_count(struct node *first)
{
    int count = 0;
    free_all(first->next);
    for (struct node *node = first; node; node = node->next)
        count = node->key;
    return count;
}
