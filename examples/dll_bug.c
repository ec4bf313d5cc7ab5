// kbprove: dll
// An insertion with its stores in the wrong order: the old successor is never told.

struct node { struct node *next, *prev; };

/*@ requires \detached(n) && pos != n; */
void insert_after(struct node *pos, struct node *n) // expect: refuted
{
    n->next = pos->next;
    n->prev = pos;
    pos->next = n;
    pos->next->prev = n;
}
