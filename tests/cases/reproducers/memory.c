// kbprove: none --memory-safety
#include <stdlib.h>

struct node { struct node *next; int key; };
struct node *last;

int null(struct node *n)
{
    return n->key; // expect: refuted
}

/*@ requires \valid(n); */
void freed(struct node *n)
{
    free(n);
    n->key = 1; // expect: refuted
}

void twice(void)
{
    int *p = malloc(sizeof *p);
    free(p);
    free(p); // expect: refuted
}

void past_the_block(void)
{
    int *p = calloc(3, sizeof *p);
    if (p != NULL)
        p[3] = 1; // expect: refuted
}

int past_the_array(unsigned i)
{
    int array[4] = { 0 };
    return i <= 4 ? array[i] : 0; // expect: refuted
}

void leaves_a_local(void) // expect: refuted
{
    struct node own = { 0 };
    last = &own;
}

int *returns_freed(void) // expect: refuted
{
    int *p = malloc(sizeof *p);
    free(p);
    return p;
}
