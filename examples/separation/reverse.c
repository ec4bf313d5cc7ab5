// kbprove: shapes
// Reversal in place: what is done and what is left are two lists that share no node.

struct node { struct node *next; int key; };

/*@ requires list(rest);
    ensures list(\result); */
struct node *reverse(struct node *rest) // expect: proved
{
    struct node *done = 0;
    //@ loop invariant list(done) ** list(rest);
    while (rest) { // expect: proved
        struct node *next = rest->next;
        rest->next = done;
        done = rest;
        rest = next;
    }
    return done; // expect: proved
}
