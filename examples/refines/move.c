// Try: kbprove refines dll examples/refines/move.c move_skipping move
struct node { struct node *next, *prev; int key; };

// Takes `n` out of its ring and puts it after `pos`.
void move(struct node *n, struct node *pos)
{
    if (n == pos)
        return;
    n->prev->next = n->next;
    n->next->prev = n->prev;
    n->next = pos->next;
    n->prev = pos;
    pos->next->prev = n;
    pos->next = n;
}

// Does nothing if the node is in place. It refines `move`.
void move_skipping(struct node *n, struct node *pos)
{
    if (n == pos || pos->next == n)
        return;
    struct node *before = n->prev, *after = n->next, *next = pos->next;
    before->next = after;
    after->prev = before;
    n->next = next;
    n->prev = pos;
    next->prev = pos->next = n;
}

// Reads the successor before the node is out, which goes wrong if that is the node itself.
void move_careless(struct node *n, struct node *pos)
{
    if (n == pos)
        return;
    struct node *next = pos->next;
    n->prev->next = n->next;
    n->next->prev = n->prev;
    n->next = next;
    n->prev = pos;
    next->prev = pos->next = n;
}

// Any node of the ring.
struct node *pick_any(struct node *n)
{
    while (*)
        n = n->next;
    return n;
}

// One of the choices that `pick_any` has.
struct node *pick_second(struct node *n)
{
    return n->key > 0 ? n->next->next : n;
}
