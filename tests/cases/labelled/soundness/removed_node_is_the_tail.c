// kbprove: none
// The node that is removed may be the one that the list has for its tail.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; };
struct list { struct node *head, *tail; };

int remove_key(struct list *list, int key)
{
    for (struct node *node = list->head; node->next; node = node->next)
        if (node->next->key == key) {
            struct node *old = node->next;
            node->next = old->next;
            free(old);
            break;
        }
    return list->tail->key;
}
