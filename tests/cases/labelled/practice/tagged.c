// kbprove: none
// Bits kept in the low end of aligned pointers.
#include <assert.h>
#include <stdint.h>

struct node { uintptr_t parent_and_colour; struct node *left, *right; };

static struct node *parent(struct node *n) { return (struct node *)(n->parent_and_colour & ~(uintptr_t)3); }

/*@ requires \valid(n) && \valid(p); */
void set_parent(struct node *n, struct node *p, int colour)
{
    n->parent_and_colour = (uintptr_t)p | (colour & 1);
    assert(parent(n) == p); // expect: proved
    assert((n->parent_and_colour & 1) == (colour & 1)); // expect: proved
    n->parent_and_colour |= 1;
    assert(parent(n) == p); // expect: proved
    n->parent_and_colour = (uintptr_t)p + 1;
    assert(parent(n) == p); // expect: proved
    assert((struct node *)n->parent_and_colour == p); // expect: refuted
}
