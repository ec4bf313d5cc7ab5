// kbprove: none
// A pointer to a member of a union writes that member.
#include <assert.h>
struct a { int x; };
struct b { int y; };
struct event { int kind; union { struct a a; struct b b; }; };

void parameter(struct event *e, struct a *p)
{
    e->a.x = 0;
    p->x = 1;
    assert(e->a.x == 0); // expect: refuted
}

void after_loop(int n)
{
    struct event e[2] = {0};
    struct a *p = &e[0].a;
    while (n-- > 0) p = &e[1].a;
    p->x = 1;
    assert(e[0].a.x == 0); // expect: refuted
}

union slot { struct a *a; struct b *b; };
void cell(union slot *u, struct b **pp)
{
    static struct b one;
    u->b = 0;
    *pp = &one;
    assert(u->b == 0); // expect: refuted
}
