// kbprove: none
// What the first loop has found and freed, the second frees again.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; char *data; };

void clear(struct node **buckets, int count, int key)
{
    for (int i = 0; i < count; i++)
        for (struct node *node = buckets[i]; node; node = node->next)
            if (node->key == key) {
                free(node->data);
                break;
            }
    for (int i = 0; i < count; i++)
        for (struct node *node = buckets[i]; node; node = node->next)
            free(node->data);
}
