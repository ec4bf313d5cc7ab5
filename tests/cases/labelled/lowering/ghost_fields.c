// kbprove: owners.ax
// A ghost field says which list a node is on.
struct node { struct node *next, *prev; };
struct list { struct node head; int owner; };

/*@ requires \valid(a) && \valid(b) && a->owner != b->owner; */
void lists_are_disjoint(struct node *a, struct node *b)
{
    //@ assert a->next->next != b->prev; // expect: proved
    //@ assert sizeof(struct node) == 16; // expect: proved
}

/*@ requires \valid(list) && \valid(n) && \detached(n) && n != &list->head;
    ensures n->owner == list->head.owner && list->owner == \old(list->owner); */
void push(struct list *list, struct node *n) // expect: proved
{
    n->next = list->head.next;
    n->prev = &list->head;
    n->next->prev = n;
    list->head.next = n;
    //@ ghost n->owner = list->head.owner;
}

/*@ requires \valid(list) && \valid(n) && \detached(n) && n != &list->head; */
void push_and_forget(struct list *list, struct node *n) // expect: refuted
{
    n->next = list->head.next;
    n->prev = &list->head;
    n->next->prev = n;
    list->head.next = n;
}
