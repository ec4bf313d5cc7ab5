// kbprove: hlist
// A chain moves to another bucket, but its first node still points into the old one.
#include <stddef.h>

struct hlist_node { struct hlist_node *next, **pprev; };
struct hlist_head { struct hlist_node *first; };

/*@ requires to != from && to->first == \null; */
void move_chain(struct hlist_head *to, struct hlist_head *from) // expect: refuted
{
    to->first = from->first;
    from->first = NULL;
}
