// kbprove: dll
// Long runs of operations, branches and allocations.
#include <assert.h>
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };

#define TWICE(code) code code
#define SIXTEEN(code) TWICE(TWICE(TWICE(TWICE(code))))

static void move(struct node *n, struct node *pos)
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

void shuffle(struct node *x, struct node *y) // expect: proved
{
    SIXTEEN(move(x->next, y); y = y->prev;)
    move(x, y);
    assert(x == y || x->prev == y); // expect: proved
}

void shuffle_with_a_slip(struct node *x, struct node *y) // never: proved
{
    SIXTEEN(move(x->next, y); y = y->prev;)
    x->next = y;
    y->prev = x;
    x->next->prev = x;
    SIXTEEN(move(x->next, y); y = y->prev;)
}

void wander(struct node *x, struct node *y)
{
    assume(x != y);
    SIXTEEN(SIXTEEN(if (*) { x = x->next; y = y->next; } else { x = x->prev; y = y->prev; }))
    assert(x != y); // expect: proved
}

struct node *make_heads(void) // expect: proved
{
    struct node *heads = malloc(64 * sizeof *heads);
    for (int i = 0; heads && i < 64; i++)
        heads[i].next = heads[i].prev = &heads[i];
    return heads;
}

struct node *forget_a_head(void) // expect: refuted
{
    struct node *heads = calloc(64, sizeof *heads);
    for (int i = 0; heads && i < 63; i++)
        heads[i].next = heads[i].prev = &heads[i];
    return heads;
}
