// kbprove: sorted
// The new key is compared with the predecessor's, but not with the successor's.
#include <stddef.h>

struct node { struct node *next, *prev; int key; };

void set_key(struct node *n, int key) // expect: refuted
{
    if (n->prev == NULL || n->prev->key <= key)
        n->key = key;
}
