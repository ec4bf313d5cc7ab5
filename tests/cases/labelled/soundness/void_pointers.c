// kbprove: none
// A `void *` may point at one type on one branch and at another on the other, or be misaligned.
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
