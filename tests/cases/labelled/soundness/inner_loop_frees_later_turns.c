// kbprove: none
// With three equal keys, the last value is freed twice.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; int *value; };

void drop_duplicates(struct node *first)
{
    for (struct node *node = first; node; node = node->next)
        for (struct node *later = node->next; later; later = later->next)
            if (later->key == node->key)
                free(later->value);
}
