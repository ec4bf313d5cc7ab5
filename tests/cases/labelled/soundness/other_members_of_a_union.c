// kbprove: none
// A write through a pointer to one member of a union changes the others.
#include <assert.h>
#include <string.h>
struct a { int x, y; };
struct b { long z; };
union number { int small; long large; };
struct event { int kind; union { struct a a; struct b b; }; };
union packet { unsigned char bytes[200]; long header; };
union words { int word[100]; long header; };

void scalar(union number *u, int *p)
{
    u->large = 0;
    *p = 1;
    assert(u->large == 0); // expect: refuted
}

void write_comes_first(union number *u, int *p, long *q)
{
    *q = 0;
    *p = 1;
    assert(q != &u->large || u->large == 0); // expect: refuted
}

void member_struct(struct event *e, struct a *p)
{
    e->b.z = 0;
    p->x = 1;
    p->y = 2;
    assert(p->x == 1); // expect: proved
    assert(e->b.z == 0); // expect: refuted
}

void tag_is_apart(struct event *e, struct a *p)
{
    e->kind = 3;
    p->x = e->b.z > 0;
    assert(e->kind == 3); // expect: proved
}

void whole_struct(struct event *e, struct a *p)
{
    e->b.z = 0;
    *p = (struct a){ 1, 2 };
    assert(e->b.z == 0); // expect: refuted
}

void after_loop(int n)
{
    struct event e[2] = {0};
    struct a *p = &e[0].a;
    while (n-- > 0) p = &e[1].a;
    p->x = 1;
    assert(e[1].b.z == 0); // expect: refuted
}

void two_members_after_loop(int n)
{
    union number u[2];
    int *small = &u[0].small;
    long *large = &u[0].large;
    while (n-- > 0) small = &u[1].small, large = &u[1].large;
    *large = 0;
    *small = 1;
    assert(*large == 0); // expect: refuted
}

void long_array(union words *u, int *p)
{
    u->header = 0;
    p[0] = 1;
    p[1] = 2;
    assert(p[0] == 1); // expect: proved
    assert(u->header == 0); // never: proved
}

void long_write(union words *u, int *p, unsigned n)
{
    u->header = 1;
    memset(p, 0, n * sizeof *p);
    assert(u->header == 1); // never: proved
}

struct holder { unsigned char *cursor; };
void byte(union packet *u, struct holder *h)
{
    u->header = 0;
    *h->cursor = 1;
    assert(u->header == 0); // never: proved
}

struct padded { long first; char flag; int last; };
struct split { long first; short flag; struct { short low; short high; } rest; };
void overlap_begins_late(void)
{
    union { struct padded padded; struct split split; } u = {0};
    __typeof__(u.split.rest) *rest = &u.split.rest;
    rest->high = 1;
    assert(u.padded.last == 0); // expect: refuted
}

void local_is_apart(int *p)
{
    union number u = { .large = 5 };
    *p = 1;
    assert(u.large == 5); // expect: proved
}

/*@ requires \valid(u) && \valid(out); assigns *out; */
void get(union number *u, int *out) // expect: proved
{
    *out = u->large > 0;
}

/*@ requires \valid(small) && \valid(large); assigns *small, *large; ensures *large == 0; */
void set_both(int *small, long *large);
void set_both(int *small, long *large) { *large = 0; *small = 1; }

void by_contract(void)
{
    union number u;
    set_both(&u.small, &u.large);
    assert(u.large == 0); // expect: refuted
}
