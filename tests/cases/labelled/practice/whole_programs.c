// kbprove: none
// Must-alias and no-alias checks of the kind that pointer analyses are tested with.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct pair { int *first, *second; };

static int *identity_after(int turns, int *p) { return turns > 0 ? identity_after(turns - 1, p) : p; }

void recursion_returns_its_argument(int turns)
{
    int a, b;
    assert(identity_after(turns, &a) == &a); // expect: proved
    assert(identity_after(turns, &a) != &b); // expect: proved
}

static void swap_often(int turns, int **p, int **q)
{
    if (turns <= 0)
        return;
    int *kept = *p;
    *p = *q;
    *q = kept;
    swap_often(turns - 1, p, q);
}

void recursion_keeps_a_set(int turns)
{
    int a, b, c, *p = &a, *q = &b;
    swap_often(turns, &p, &q);
    assert(p != &c); // expect: proved
    assert(p == &a); // expect: refuted
}

void loop_keeps_a_set(int turns)
{
    int a, b, c, *p = &a, *q = &b;
    while (turns-- > 0) {
        int *kept = p;
        p = q;
        q = kept;
    }
    assert(p != &c && p != q); // expect: proved
    assert(p == &a || p == &b); // expect: proved
}

void realloc_spares_others(void)
{
    int x = 1, *ip = &x;
    int **table = malloc(2 * sizeof *table);
    assume(table);
    table[0] = ip;
    table = realloc(table, 4 * sizeof *table);
    assume(table);
    assert(table[0] == &x && *ip == 1); // expect: proved
    table = realloc(table, 8 * sizeof *table);
    assume(table);
    assert(table[0] == &x); // expect: proved
    free(table);
    assert(x == 1); // expect: proved
}

void realloc_of_a_struct(void)
{
    int a, b;
    struct pair *p = malloc(sizeof *p);
    assume(p);
    *p = (struct pair){ &a, &b };
    p = realloc(p, 3 * sizeof *p);
    assume(p);
    p[2].first = &b;
    assert(p[0].first == &a && p->second == p[2].first); // expect: proved
}

void arrays_in_loops(int i)
{
    int a, b, *table[100];
    for (int k = 0; k < 100; k++)
        table[k] = &a;
    assume(i >= 0 && i < 100);
    assert(table[i] == &a); // expect: proved
    table[i] = &b;
    assert(table[7] == &a); // expect: refuted
}

void heap_in_loops(int turns)
{
    int a, *p = NULL, *q = malloc(sizeof *q);
    for (int i = 0; i < turns; i++)
        p = malloc(sizeof *p);
    assert(p != &a); // expect: proved
    assert(!q || p != q); // expect: proved
}

int main(int argc, char **argv)
{
    char local, *name = &local;
    assert(argv != &name); // expect: proved
    assert((void *)argv != &local); // expect: proved
    assert(argc < 1 || argv[0] != name); // expect: proved
    return 0;
}
