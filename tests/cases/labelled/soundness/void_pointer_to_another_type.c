// kbprove: none
// A `void *` that comes back from a loop, from memory or from unseen code still points at the object that it left with.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
struct a { int x; };
struct b { int y; };
struct outer { struct a first; int more; struct b link; };
struct box { void *data; struct box *next; };
void *pass(void *);
void *look_up(const void *key);

void from_loop(int n)
{
    struct b one = {0}, two = {0};
    void *v = &one;
    while (n-- > 0) v = &two;
    ((struct a *)v)->x = 1;
    assert(two.y == 0); // expect: refuted
}

void parameters(struct b *one, struct b *two, int n)
{
    void *v = one;
    while (n-- > 0) v = two;
    two->y = 0;
    ((struct a *)v)->x = 1;
    assert(one == two || two->y == 0); // never: proved
}

void typed_parameters(struct b *one, struct b *two, int n)
{
    struct a *p = (struct a *)one;
    while (n-- > 0) p = (struct a *)two;
    two->y = 0;
    p->x = 1;
    assert(two->y == 0); // never: proved
}

void in_a_later_turn(int n)
{
    struct a a = {0};
    struct b b = {0};
    void *v = &a;
    while (n-- > 0) {
        ((struct a *)v)->x = 1;
        v = &b;
    }
    assert(b.y == 0); // expect: refuted
}

void from_memory(struct box *box, int n)
{
    static struct b b;
    while (n-- > 0) box->data = &b;
    b.y = 0;
    ((struct a *)box->data)->x = 1;
    assert(b.y == 0); // never: proved
}

void from_unseen_code(void)
{
    struct b b;
    struct a *p = pass(&b);
    p->x = 1;
    b.y = 2;
    assert(p->x == 1); // never: proved
}

/*@ assigns \nothing; ensures \result == p; */
void *same(struct b *p);
void by_contract(void)
{
    struct b b = {0};
    struct a *p = same(&b);
    p->x = 1;
    assert(b.y == 0); // never: proved
}

void new_in_each_turn(int n)
{
    void *v = 0;
    struct b *last = 0;
    while (n-- > 0) v = last = malloc(sizeof *last);
    if (!last) return;
    last->y = 0;
    ((struct a *)v)->x = 1;
    assert(last->y == 0); // expect: refuted
}

void as_an_integer(int n)
{
    struct b one = {0}, two = {0};
    uintptr_t v = (uintptr_t)&one;
    while (n-- > 0) v = (uintptr_t)&two;
    ((struct a *)v)->x = 1;
    assert(two.y == 0); // never: proved
}

void indexed(int n, unsigned i)
{
    long one[2] = {0}, two[2] = {0};
    void *v = one;
    while (n-- > 0) v = two;
    ((int *)v)[i % 4] = 1;
    assert(two[0] == 0); // never: proved
}

void cleared(int n)
{
    struct b one = {1}, two = {1};
    void *v = &one;
    while (n-- > 0) v = &two;
    struct a *p = v;
    memset(p, 0, 2);
    assert(two.y == 1); // expect: refuted
}

void lost_again(int n, int m)
{
    struct b one = {0}, two = {0};
    void *v = &one;
    while (n-- > 0) v = &two;
    struct a *p = 0;
    while (m-- > 0) p = v;
    if (p) p->x = 1;
    assert(two.y == 0); // expect: refuted
}

void round_trip(int n)
{
    struct a one = {0}, two = {0};
    struct b other = {0};
    void *v = &one;
    while (n-- > 0) v = &two;
    ((struct a *)v)->x = 1;
    assert(((struct a *)v)->x == 1 && other.y == 0); // expect: proved
}

void first_member(int n)
{
    struct outer one = {0}, two = {0};
    void *v = &one;
    while (n-- > 0) v = &two;
    ((struct a *)v)->x = 1;
    assert(two.more == 0 && two.link.y == 0); // expect: proved
}

void container(int n)
{
    struct outer one = {0}, two = {0};
    void *v = &one.link;
    while (n-- > 0) v = &two.link;
    struct outer *whole = (struct outer *)((char *)v - offsetof(struct outer, link));
    whole->more = 1;
    assert(whole->more == 1 && two.link.y == 0); // expect: proved
}

void keyed(const char *name)
{
    struct b key = {7};
    struct a *by_name = look_up(name), *by_text = look_up("text"), *by_key = look_up(&key);
    by_name->x = by_text->x = 1;
    by_key->x = 2;
    assert(by_key->x == 2); // expect: proved
}
