// kbprove: shapes
// The link is read after it has been overwritten, so the rest of the list is lost.

struct node { struct node *next; int key; };

/*@ requires list(rest);
    ensures list(\result); */
struct node *reverse(struct node *rest)
{
    struct node *done = 0;
    //@ loop invariant list(done) ** list(rest);
    while (rest) {
        struct node *node = rest;
        node->next = done;
        rest = node->next;
        done = node;
    }
    return done; // expect: refuted
}
