// kbprove: grid
// On a torus, any two routes with the same steps end at the same cell.
#include <assert.h>

struct cell { struct cell *right, *down; };

void knight(struct cell *c) // expect: proved
{
    assert(c->right->down->down == c->down->down->right); // expect: proved
}
