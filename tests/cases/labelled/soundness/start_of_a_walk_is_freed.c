// kbprove: none
// If the walk stops at once, the first node is freed.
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

int cut(struct node *first)
{
    struct node *node = first;
    while (node && node->key)
        node = node->next;
    free_all(node);
    return first ? first->key : 0;
}
