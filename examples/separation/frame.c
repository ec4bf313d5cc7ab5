// kbprove: shapes
// The contract of `dispose` says nothing of other lists. The call takes the first, and the second is kept as it was.

struct node { struct node *next; int key; };

/*@ requires list(first);
    ensures emp; */
void dispose(struct node *first);

/*@ requires list(a) ** list(b);
    ensures list(\result); */
struct node *keep_second(struct node *a, struct node *b) // expect: proved
{
    int key = b ? b->key : 0;
    dispose(a);                  // expect: proved
    assert(!b || b->key == key); // expect: proved
    return b;
}
