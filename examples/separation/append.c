// kbprove: shapes
// The walk leaves a segment behind it. That segments and lists join is a lemma, which kbprove finds and proves.

struct node { struct node *next; int key; };

/*@ requires list(a) ** list(b);
    ensures list(\result); */
struct node *append(struct node *a, struct node *b) // expect: proved
{
    if (!a)
        return b;
    struct node *last = a;
    //@ loop invariant last != \null && lseg(a, last) ** list(last);
    while (last->next) // expect: proved
        last = last->next;
    last->next = b;
    return a; // expect: proved
}
