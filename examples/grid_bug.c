// kbprove: grid
// A torus may be one cell wide, so a step need not lead anywhere new.
#include <assert.h>

struct cell { struct cell *right, *down; int alive; };

void blink(struct cell *c) // expect: proved
{
    c->alive = 1;
    c->right->alive = 0;
    assert(c->alive); // expect: refuted
}
