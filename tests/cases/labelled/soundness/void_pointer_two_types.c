// kbprove: none
// An opaque `void *` takes the type of its first cast for the whole run, even on a branch that excludes that cast.
// The other branch's store then goes to the first type's cells. vc/memory/origin.rs, fit_opaque (`origins.extend`).
// The same retyping makes `alignment` (vc/arithmetic.rs) assume that a tagged `void *` is aligned.
#include <assert.h>
#include <stdint.h>
struct a { int x; };
struct b { int y; };

void tagged(int kind, void *p, struct a *r)
{
    r->x = 0;
    if (kind) ((struct a *)p)->x = 1;
    else ((struct b *)p)->y = 1;
    assert(r->x == 0); // expect: refuted
}

void low_bit(void *p)
{
    if ((uintptr_t)p & 1) assert(0); // never: proved
    else ((struct a *)p)->x = 1;
}
