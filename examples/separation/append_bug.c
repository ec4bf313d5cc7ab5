// kbprove: shapes
// The first list is joined to itself, which makes a ring.

struct node { struct node *next; int key; };

/*@ requires list(a) ** list(b);
    ensures list(\result); */
struct node *append(struct node *a, struct node *b) // expect: refuted
{
    if (!a)
        return b;
    struct node *last = a;
    //@ loop invariant last != \null && lseg(a, last) ** list(last);
    while (last->next)
        last = last->next;
    last->next = a;
    return a;
}
