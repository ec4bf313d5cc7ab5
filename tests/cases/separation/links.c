// kbprove: shapes
// Links inside larger structs, and pointers to links.
#include <stddef.h>
#include <stdlib.h>

struct node { int key; struct node *next; };
struct link { struct link *next; };
struct item { long value; struct link link; };

#define item_of(p) ((struct item *)((char *)(p) - offsetof(struct item, link)))

//@ predicate items(struct link *l) = l == \null ? emp : *item_of(l) |-> _ ** items(l->next);

//@ requires items(l);
void free_items(struct link *l)
{
    //@ loop invariant items(l);
    while (l) {
        struct link *next = l->next;
        free(item_of(l));
        l = next;
    }
}

//@ requires items(l);
void free_a_link(struct link *l)
{
    if (l)
        free(l); // expect: refuted
}

/*@ requires items(l) ** *item |-> _;
    ensures items(\result); */
struct link *push(struct link *l, struct item *item)
{
    item->link.next = l;
    return &item->link;
}

/*@ requires *a |-> _ ** *b |-> _;
    ensures emp; */
void build_and_free(struct item *a, struct item *b)
{
    a->link.next = &b->link;
    b->link.next = NULL;
    free_items(&a->link);
}

/*@ requires *a |-> _;
    ensures emp; */
void use_after_giving(struct item *a)
{
    a->link.next = NULL;
    free_items(&a->link);
    a->value = 1; // expect: refuted
}

/*@ requires list(*head) ** *head |-> _;
    ensures list(*head) ** *head |-> _; */
void remove_key(struct node **head, int key)
{
    struct node **link = head;
    /*@ loop invariant *link |-> _ ** list(*link) **
                       (*link |-> _ ** list(*link) -* *head |-> _ ** list(*head)); */
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    struct node *found = *link;
    if (found) {
        *link = found->next;
        free(found);
    }
}

static struct node *make(struct node *next)
{
    struct node *n = malloc(sizeof *n);
    if (!n)
        abort();
    n->next = next;
    return n;
}

//@ requires emp; ensures list(\result);
struct node *three(void)
{
    struct node *l = NULL;
    for (int i = 0; i < 3; i++)
        l = make(l);
    return l;
}

//@ requires emp; ensures emp;
void calls_the_unknown(void (*f)(void))
{
    if (f)
        f(); // expect: unknown
}

/*@ requires emp;
    ensures \exists int v; emp && v != \old(v); */
void has_no_witness(void) {} // never: proved
