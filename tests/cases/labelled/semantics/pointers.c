// kbprove: none
// Pointers to pointers, to locals, into structs and arrays, and through integers.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int key; int other; };
struct base { int tag; };
struct derived { struct base base; int extra; };
struct outer { long pad; struct node link; };
int counter, *watched;
struct node sentinel;

void parameter_into_field(struct node *a, int *p)
{
    a->key = 1;
    *p = 2;
    if (*) assert(a->key == 1); // expect: refuted
    assert(*p == 2); // expect: proved
}

void parameter_into_global(int *p)
{
    counter = 1;
    *p = 2;
    assert(counter == 1); // expect: refuted
}

void local_is_no_parameter(int *p)
{
    int local = 1, *q = &local;
    *p = 2;
    assert(*q == 1 && p != q); // expect: proved
}

void two_fields_differ(struct node *a, struct node *b)
{
    int *p = &a->key, *q = &b->other;
    *p = 1;
    *q = 2;
    assert(a->key == 1); // expect: proved
}

void cell_pointer(struct node **cell, struct node *a)
{
    a->next = a;
    *cell = NULL;
    assert(a->next == a); // expect: refuted
}

void global_struct_may_be_a_parameter(struct node *a)
{
    sentinel.key = 1;
    a->key = 2;
    assert(sentinel.key == 1); // expect: refuted
}

void first_member(struct derived *d)
{
    d->base.tag = 1;
    ((struct base *)d)->tag = 2;
    assert(d->base.tag == 2); // expect: proved
    struct derived *again = (struct derived *)&d->base;
    again->extra = 7;
    assert(d->extra == 7); // expect: proved
}

void embedded_may_be_a_parameter(struct outer *o, struct node *n)
{
    o->link.key = 1;
    n->key = 2;
    assert(o->link.key == 1); // expect: refuted
}

void round_trips(struct node *a)
{
    void *v = a;
    uintptr_t bits = (uintptr_t)a;
    ((struct node *)v)->key = 3;
    assert(((struct node *)bits)->key == 3); // expect: proved
    struct node *tagged = (struct node *)(bits | 1);
    assert((struct node *)((uintptr_t)tagged & ~(uintptr_t)1) == a); // expect: proved
}

void array_by_index(int i, int j)
{
    struct node pool[4];
    assume(0 <= i && i < 4 && 0 <= j && j < 4);
    pool[i].key = 1;
    pool[j].key = 2;
    assert(i == j || pool[i].key == 1); // expect: proved
    assert(pool[i].key == 1); // expect: refuted
}

void long_array(int i, int j)
{
    static int table[1000];
    assume(0 <= i && i < 1000 && 0 <= j && j < 1000);
    table[i] = 1;
    table[j] = 2;
    assert(i == j || table[i] == 1); // expect: proved
    assert(table[i] == 1); // expect: refuted
}

void neighbours(int *p, int *q)
{
    p[1] = 1;
    p[0] = 5;
    assert(p[1] == 1); // expect: proved
    q[0] = 2;
    assert(p[1] == 1); // expect: refuted
}

void whole_objects(struct node *a, struct node *b)
{
    struct node saved = *a;
    memset(a, 0, sizeof *a);
    assert(a->next == NULL && a->key == 0); // expect: proved
    memcpy(b, &saved, sizeof saved);
    assert(b->key == saved.key); // expect: proved
    assert(a->key == 0); // expect: refuted
}

void bytes_of_a_struct(struct node *a)
{
    a->key = 0;
    ((unsigned char *)&a->key)[1] = 1;
    assert(a->key == 256); // expect: proved
}

void bytes_from_outside(struct node *a, char *bytes)
{
    a->key = 0;
    bytes[0] = 1;
    assert(a->key == 0); // never: proved
}

void zeroed_and_moved(void)
{
    int *p = calloc(4, sizeof *p);
    if (!p) return;
    assert(p[3] == 0); // expect: proved
    p[1] = 5;
    int *q = realloc(p, 8 * sizeof *q);
    if (!q) return;
    assert(q[1] == 5); // expect: proved
    assert(q[6] == 0); // expect: refuted
}

void fresh_is_new(struct node *a)
{
    struct node *n = malloc(sizeof *n);
    a->key = 1;
    if (!n) return;
    assert(n != a && n != a->next); // expect: proved
    assert(n->key == 0); // expect: refuted
}

union word { unsigned whole; unsigned short half[2]; struct { unsigned low : 4, rest : 28; }; };

void overlay(union word *w)
{
    w->whole = 0x12345678;
    assert(w->half[1] == 0x1234 && w->low == 8); // expect: proved
    w->low = 0;
    assert(w->whole == 0x12345678); // expect: refuted
}

void changes_by_itself(volatile int *flag)
{
    *flag = 1;
    assert(*flag == 1); // expect: refuted
}
