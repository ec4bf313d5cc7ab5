// kbprove: dll
// To sort an array of linked nodes moves them away from their neighbours' links.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };

static int by_key(const void *a, const void *b)
{
    return ((const struct node *)a)->key < ((const struct node *)b)->key;
}

void sort(struct node *nodes, size_t count)
{
    qsort(nodes, count, sizeof *nodes, by_key);
}
