// kbprove: none --memory-safety
// The accesses in a callee count, whether a table leads to it or only some of the tries at a proof follow it.
#include <stdlib.h>
struct node { struct node *next; int key; };
static void clear(struct node *p) { p->key = 0; } // expect: refuted
static void (*handlers[])(struct node *) = { clear };
void dispatch(struct node *p)
{
    if (handlers[0]) handlers[0](p);
    exit(0);
}

static int first_positive(struct node *p)
{
    return p->key > 0 ? 1 : first_positive(p->next); // never: proved
}
unsigned table[128];
int after_much_work(struct node *list)
{
    for (int i = 0; i < 128; i++) table[i] = table[i] * 31u + (table[0] ^ i) % 7u;
    return first_positive(list);
}
