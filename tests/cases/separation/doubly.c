// kbprove: shapes
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };

/*@ requires dlseg(first, last, \null, \null) ** *n |-> _;
    ensures dlseg(n, first ? last : n, \null, \null); */
void push_front(struct node *first, struct node *last, struct node *n)
{
    n->prev = NULL;
    n->next = first;
    if (first)
        first->prev = n;
}

/*@ requires dlseg(first, last, \null, \null) ** *n |-> _;
    ensures dlseg(\result, n, \null, \null); */
struct node *push_back(struct node *first, struct node *last, struct node *n)
{
    n->next = NULL;
    n->prev = last;
    if (!last)
        return n;
    last->next = n;
    return first;
}

/*@ requires \exists struct node *last; dlseg(first, last, \null, \null);
    ensures emp; */
void dispose(struct node *first)
{
    //@ loop invariant \exists struct node *last, *before; dlseg(first, last, before, \null);
    while (first) {
        struct node *next = first->next;
        free(first);
        first = next;
    }
}

//@ requires dlseg(first, last, \null, \null);
void dispose_backwards(struct node *first, struct node *last)
{
    //@ loop invariant \exists struct node *f, *after; dlseg(f, last, \null, after);
    while (last) {
        struct node *prev = last->prev;
        free(last);
        last = prev;
    }
}

/*@ requires dlseg(a, b, \null, \null) ** dlseg(c, d, \null, \null) && a != \null && c != \null;
    ensures dlseg(a, d, \null, \null); */
void concatenate(struct node *a, struct node *b, struct node *c, struct node *d)
{
    b->next = c;
    c->prev = b;
}

/*@ requires dlseg(first, last, \null, \null);
    ensures dlseg(last, first, \null, \null); */
void reverse(struct node *first, struct node *last)
{
    struct node *done = NULL, *p = first;
    //@ loop invariant dlseg(p, last, done, \null) ** (done ? dlseg(done, first, p, \null) : emp && p == first);
    while (p) {
        struct node *next = p->next;
        p->next = done;
        p->prev = next;
        done = p;
        p = next;
    }
}

/*@ predicate ring(struct node *h) =
      \exists struct node *f, *l; *h |-> {.next = f, .prev = l} ** dlseg(f, l, h, h); */

/*@ requires ring(head) ** *n |-> _;
    ensures ring(head); */
void add(struct node *head, struct node *n)
{
    n->next = head->next;
    n->prev = head;
    head->next->prev = n;
    head->next = n;
}

/*@ requires ring(head) ** *n |-> _;
    ensures ring(head); */
void add_tail(struct node *head, struct node *n)
{
    n->prev = head->prev;
    n->next = head;
    head->prev->next = n;
    head->prev = n;
}

/*@ requires ring(head);
    ensures ring(head); */
void delete_last(struct node *head)
{
    struct node *n = head->prev;
    if (n == head)
        return;
    n->prev->next = n->next;
    n->next->prev = n->prev;
    free(n);
}

/*@ requires ring(head) ** *n |-> _;
    ensures ring(head); */
void add_in_the_wrong_order(struct node *head, struct node *n) // expect: refuted
{
    n->next = head->next;
    n->prev = head;
    head->next = n;
    head->next->prev = n;
}

/*@ requires dlseg(first, last, \null, \null) ** *n |-> _;
    ensures dlseg(n, first ? last : n, \null, \null); */
void push_without_the_back_link(struct node *first, struct node *last, struct node *n) // expect: refuted
{
    n->prev = NULL;
    n->next = first;
}

/*@ predicate strict(struct node *f, struct node *l, struct node *b, struct node *a) =
      f == a ? emp && l == b : *f |-> {.prev = b} ** strict(f->next, l, f, a) && l != b; */

/*@ requires strict(first, last, \null, \null);
    ensures strict(first, last, \null, \null); */
void touch_the_last(struct node *first, struct node *last)
{
    if (last)
        last->key = 0;
}
