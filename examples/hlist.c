// kbprove: hlist
// Hash chains. pprev is the address of whichever cell points at the node, so removal needs no head.
#include <stddef.h>

struct hlist_node { struct hlist_node *next, **pprev; };
struct hlist_head { struct hlist_node *first; };

/*@ requires \valid(n) && n->pprev == \null; */
void add_first(struct hlist_head *bucket, struct hlist_node *n) // expect: proved
{
    struct hlist_node *old = bucket->first;
    bucket->first = n;
    n->pprev = &bucket->first;
    n->next = old;
    if (old != NULL)
        old->pprev = &n->next;
}

void unhash(struct hlist_node *n) // expect: proved
{
    if (n->pprev == NULL)
        return;
    *n->pprev = n->next;
    if (n->next != NULL)
        n->next->pprev = n->pprev;
    *n = (struct hlist_node){ NULL, NULL };
}
