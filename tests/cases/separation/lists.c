// kbprove: shapes
// Every obligation without a label is proved.
#include <stdlib.h>

struct node { struct node *next; int key; };

/*@ requires list(l);
    ensures list(\result); */
struct node *push(struct node *l, int key)
{
    struct node *n = malloc(sizeof *n);
    if (!n)
        return l;
    n->key = key;
    n->next = l;
    return n;
}

//@ requires \read(list(l));
unsigned length(struct node *l)
{
    unsigned n = 0;
    //@ loop invariant lseg(l, p) ** list(p);
    for (struct node *p = l; p; p = p->next)
        n++;
    return n;
}

//@ requires \read(list(l));
int contains(struct node *l, int key)
{
    //@ loop invariant list(l);
    for (; l; l = l->next)
        if (l->key == key)
            return 1;
    return 0;
}

/*@ requires \read(list(l));
    ensures list(\result); */
struct node *copy(struct node *l)
{
    if (!l)
        return NULL;
    struct node *n = malloc(sizeof *n);
    if (!n)
        abort();
    n->key = l->key;
    n->next = copy(l->next);
    return n;
}

/*@ requires list(l);
    ensures list(l) ** list(\result); */
struct node *copy_in_a_loop(struct node *l)
{
    if (!l)
        return NULL;
    struct node *first = calloc(1, sizeof *first), *last = first;
    if (!first)
        abort();
    //@ loop invariant lseg(l, p) ** list(p) ** lseg(first, last) ** *last |-> {.next = \null};
    for (struct node *p = l->next; p; p = p->next) {
        struct node *n = calloc(1, sizeof *n);
        if (!n)
            abort();
        n->key = p->key;
        last->next = n;
        last = n;
    }
    return first;
}

/*@ requires \write(list(l));
    ensures \write(list(l)); */
void clear_keys(struct node *l)
{
    //@ loop invariant lseg(l, p) ** list(p);
    for (struct node *p = l; p; p = p->next)
        p->key = 0;
}

/*@ requires list(l) ** *n |-> _;
    ensures list(\result); */
struct node *insert_sorted(struct node *l, struct node *n)
{
    if (!l || n->key <= l->key) {
        n->next = l;
        return n;
    }
    struct node *p = l;
    //@ loop invariant p != \null && lseg(l, p) ** list(p);
    while (p->next && p->next->key < n->key)
        p = p->next;
    n->next = p->next;
    p->next = n;
    return l;
}

/*@ requires list(l);
    ensures list(\result); */
struct node *remove_key(struct node *l, int key)
{
    struct node *before = NULL, *p = l;
    /*@ loop invariant (before == \null && p == l && list(p)) ||
                       (lseg(l, before) ** *before |-> {.next = p} ** list(p)); */
    while (p && p->key != key) {
        before = p;
        p = p->next;
    }
    if (!p)
        return l;
    if (before)
        before->next = p->next;
    else
        l = p->next;
    free(p);
    return l;
}

/*@ requires list(a) ** list(b);
    ensures list(\result); */
struct node *merge(struct node *a, struct node *b)
{
    if (!a || !b)
        return a ? a : b;
    if (a->key <= b->key) {
        a->next = merge(a->next, b);
        return a;
    }
    b->next = merge(a, b->next);
    return b;
}

/*@ requires list(a) ** list(b);
    ensures list(\result); */
struct node *merge_behind_a_dummy(struct node *a, struct node *b)
{
    struct node dummy, *last = &dummy;
    /*@ loop invariant list(a) ** list(b) **
          (last == &dummy ? dummy.next |-> _ : dummy.next |-> _ ** lseg(dummy.next, last) ** *last |-> _); */
    while (a && b) {
        if (a->key <= b->key) {
            last->next = a;
            a = a->next;
        } else {
            last->next = b;
            b = b->next;
        }
        last = last->next;
    }
    last->next = a ? a : b;
    return dummy.next;
}

/*@ requires \write(*head |-> _) ** list(*head);
    ensures \write(*head |-> _) ** list(*head); */
void pop(struct node **head)
{
    struct node *first = *head;
    if (first) {
        *head = first->next;
        free(first);
    }
}

/*@ requires list(l);
    ensures emp; */
void drain(struct node *l)
{
    //@ loop invariant \exists struct node *first; l |-> first ** list(first);
    while (l)
        pop(&l);
}

struct queue { struct node *head, *tail; };

/*@ predicate queue(struct queue *q) = \exists struct node *h, *t;
      *q |-> {.head = h, .tail = t} ** (h == \null ? emp : lseg(h, t) ** *t |-> {.next = \null}); */

/*@ requires queue(q) ** *n |-> _;
    ensures queue(q); */
void enqueue(struct queue *q, struct node *n)
{
    n->next = NULL;
    if (q->head)
        q->tail->next = n;
    else
        q->head = n;
    q->tail = n;
}

/*@ requires queue(q);
    ensures queue(q) ** (\result == \null ? emp : *\result |-> _); */
struct node *dequeue(struct queue *q)
{
    struct node *n = q->head;
    if (n)
        q->head = n->next;
    return n;
}

/*@ requires *r |-> _ ** lseg(r->next, r);
    ensures *\result |-> _ ** lseg(\result->next, \result); */
struct node *turn_ring(struct node *r)
{
    return r->next;
}

struct node *stack;

/*@ requires stack |-> _ ** list(stack);
    ensures stack |-> _ ** list(stack); */
void push_global(int key)
{
    stack = push(stack, key);
}

int main(void)
{
    struct node *l = NULL;
    //@ loop invariant list(l);
    for (int i = 0; i < 10; i++)
        l = push(l, i);
    clear_keys(l);
    struct node *other = copy(l);
    //@ assert list(l) ** list(other);
    length(other);
    drain(merge(l, other));
}
