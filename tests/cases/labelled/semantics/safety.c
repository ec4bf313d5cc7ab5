// kbprove: dll_null --memory-safety
// Each memory error is an obligation.
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };
struct node *first;

int unchecked(struct node *n)
{
    return n->key; // expect: refuted
}

int walks(struct node *n)
{
    int last = 0;
    for (; n; n = n->next) // expect: proved
        last = n->key; // expect: proved
    return last;
}

void frees_twice(void)
{
    int *p = malloc(sizeof *p);
    free(p); // expect: proved
    free(p); // expect: refuted
}

void frees_a_local(void)
{
    int x, *p = &x;
    free(p); // expect: refuted
}

int *returns_a_local(void) // expect: refuted
{
    int x = 0, *p = &x;
    return p;
}

int overruns(int i)
{
    int table[4] = { 0 };
    if (i >= 0 && i < 4) return table[i]; // expect: proved
    if (i >= 0 && i <= 4) return table[i]; // expect: refuted
    return 0;
}

void too_small(void)
{
    struct node *n = malloc(sizeof n);
    if (n) n->key = 1; // expect: refuted
    free(n);
}

/*@ requires \valid(n) && n->next == \null && n->prev == \null; */
void leaves_a_global_dangling(struct node *n) // expect: refuted
{
    if (first == n)
        n->key = 0;
    free(n);
}
