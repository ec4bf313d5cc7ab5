// kbprove: shapes
#include <stdlib.h>

struct node { struct node *next; int key; };

/*@ requires list(l);
    ensures list(\result); */
struct node *push_without_a_test(struct node *l)
{
    struct node *n = malloc(sizeof *n);
    n->next = l; // expect: refuted
    return n;
}

/*@ requires list(l);
    ensures list(\result); */
struct node *push_without_a_link(struct node *l) // expect: refuted
{
    struct node *n = malloc(sizeof *n);
    return n ? n : l;
}

//@ requires list(l);
void dispose_all_but_the_last(struct node *l)
{
    //@ loop invariant list(l);
    while (l && l->next) {
        struct node *next = l->next;
        free(l);
        l = next;
    }
} // expect: refuted

/*@ requires \read(list(l));
    ensures list(\result); */
struct node *copy_that_shares(struct node *l) // expect: refuted
{
    if (!l)
        return NULL;
    struct node *n = malloc(sizeof *n);
    if (!n)
        abort();
    *n = *l;
    return n;
}

//@ requires *n |-> _;
void free_twice(struct node *n)
{
    free(n);
    free(n); // expect: refuted
}

//@ requires n->next |-> _ ** n->key |-> _;
void free_without_the_block(struct node *n)
{
    free(n); // expect: refuted
}

//@ requires list(a) ** list(b); ensures list(a) ** list(b);
void two(struct node *a, struct node *b) {}

//@ requires list(a); ensures list(a);
void one_for_two(struct node *a)
{
    two(a, a); // expect: refuted
}

//@ requires \read(list(a)) ** list(b); ensures list(b);
void lends_more_than_it_has(struct node *a, struct node *b)
{
    two(a, b); // expect: refuted
}

void has_no_contract(struct node *a)
{
    two(a, NULL); // expect: refuted
}

/*@ requires list(l);
    ensures \read(list(l)); */
void gives_back_less(struct node *l) // expect: refuted
{
}

//@ requires list(l); ensures list(l);
void asserts_too_little(struct node *l)
{
    //@ assert l == \null ? emp : *l |-> _; // expect: refuted
}

//@ requires list(l); ensures list(l);
void fails_in_the_fourth_turn(struct node *l)
{
    int i = 0;
    //@ loop invariant lseg(l, p) ** list(p);
    for (struct node *p = l; p; p = p->next)
        assert(i++ < 3); // expect: refuted
}

//@ requires \write(*n |-> {.key = 0}); ensures \write(*n |-> {.key = 0});
void loop_writes_its_frame(struct node *n, int count) // expect: refuted
{
    while (count-- > 0)
        n->key = 1;
}

//@ requires emp;
void loop_leaks(int count)
{
    struct node *n = NULL;
    //@ loop invariant n == \null ? emp : *n |-> _;
    while (count-- > 0) // never: proved
        n = malloc(sizeof *n);
    free(n);
} // expect: refuted

/*@ requires emp;
    ensures \result->next |-> _; */
struct node *returns_a_local(void) // expect: refuted
{
    struct node n, *p = &n;
    return p;
}

int counter;

//@ requires emp;
void touches_a_global(void)
{
    counter = 1; // expect: refuted
}

/*@ requires *r |-> _ ** lseg(r->next, r);
    ensures list(r); */
void ring_is_no_list(struct node *r) // expect: refuted
{
}

/*@ requires lseg(a, b) ** lseg(b, c);
    ensures lseg(a, c); */
void segments_may_not_join(struct node *a, struct node *b, struct node *c)
{
} // expect: refuted

/*@ requires list(l);
    ensures list(l); */
void never_returns(struct node *l)
{
    //@ loop invariant list(l);
    while (l) // expect: refuted
        l->next = l;
}
