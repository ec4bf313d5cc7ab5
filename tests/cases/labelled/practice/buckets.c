// kbprove: hlist
// Buckets at a computed index, in a global table.
#include <stddef.h>
struct hlist_node { struct hlist_node *next, **pprev; };
struct hlist_head { struct hlist_node *first; };
struct dev { int id; struct hlist_node h; };
struct hlist_head table[64];
static void push(struct hlist_node *n, struct hlist_head *b)
{
    struct hlist_node *old = b->first;
    n->next = old;
    if (old)
        old->pprev = &n->next;
    b->first = n;
    n->pprev = &b->first;
}
/*@ requires \valid(d) && d->h.pprev == \null; */
void add(struct dev *d) { push(&d->h, &table[d->id & 63]); } // expect: proved
/*@ requires \valid(d) && d->h.pprev == \null && 0 <= i < 64; */
void add_at(struct dev *d, int i) { push(&d->h, &table[i]); } // expect: proved
