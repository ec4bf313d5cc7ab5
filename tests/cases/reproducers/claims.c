// kbprove: dll
// A failure of each kind that a compiler would not notice.
#include "claims.h"
#include <stdlib.h>

struct counts { int hits; unsigned low : 3; int high : 5; };
static struct counts counts;
extern int limit;

/*@ requires \valid(n);
    ensures \result == \old(n->key); */
static int bump(struct node *n) // expect: refuted
{
    return n->key < 100 ? ++n->key : n->key;
}

/*@ assigns counts.low; */
void tally(void) // expect: refuted
{
    counts.low = 5;
    if (limit == 12)
        counts.high = -3;
}

void annotated(struct node *n, int k)
{
    struct node *second = n->next;
    if (k > 3)
        /*@ assert second != n || k > 4; */ k = 0; // expect: refuted
}

void counts_up(int n)
{
    /*@ loop invariant i < 3; */
    for (int i = 0; i < n; i++) { // expect: refuted
    }
}

void walks(struct node *n, int k)
{
    struct node *at = n;
    /*@ loop invariant at == n; */
    while (k-- > 0) // expect: refuted
        at = at->next;
}

/*@ requires n->next != n; assigns \nothing; */
void unseen_neighbour(struct node *n);

/*@ requires \valid(n); */
void calls_unseen(struct node *n)
{
    unseen_neighbour(n); // expect: refuted
}

void calls_inline(struct node *n)
{
    set_key(n, 1); // expect: proved
    set_key(n, -1); // expect: refuted
}

void calls_with_broken_ring(struct node *n)
{
    set_key(n, 1);
    struct node own = { n, n, 0 };
    set_key(&own, 2); // expect: refuted
}

/*@ ensures \forall struct node *p; \valid(p) ==> p->key == 0; */
void clears_one(struct node *n) // expect: refuted
{
    n->key = 0;
}

/*@ requires \valid(c);
    ensures \result.hits == c->hits && \result.high == by.high; */
struct counts merged(struct counts *c, struct counts by) // expect: refuted
{
    by.hits = c->hits;
    by.high = by.high == -7 ? 0 : by.high;
    return by;
}
