// kbprove: none
// An entry assumes that each pointer is NULL or live. Without --memory-safety no call establishes that, yet the caller
// assumes the `ensures`. Comparing a sentinel or an end pointer is defined C.
// vc/entry.rs, begin (is_sound_pointer); vc/contracts.rs, establish.
#include <assert.h>
struct n { int x; };
#define GONE ((struct n *)-1)

/*@ assigns \nothing; ensures \result == 0; */
int is_gone(struct n *p) { return p == GONE; }

int main(void)
{
    assert(is_gone(GONE) == 0); // never: proved
}

struct table { struct n *slot; };
void field(struct table *t)
{
    assert(t->slot != GONE); // never: proved
}
