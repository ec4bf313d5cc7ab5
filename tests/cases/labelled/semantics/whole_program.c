// kbprove: none --function main
// In main, globals hold their initialisers.
#include <assert.h>
#include <stdlib.h>

struct pair { int *left, *right; };
int a, b, *p = &a, **pp = &p;
struct pair both = { &a, &b };
int *table[3] = { &a, &b };
static void swap(int **x, int **y) { int *t = *x; *x = *y; *y = t; }
static void *allocate(unsigned size) { void *block = malloc(size); if (!block) abort(); return block; }
void (*exchange)(int **, int **) = swap;

int main(int argc, char **argv)
{
    assert(a == 0 && *pp == &a && table[2] == NULL); // expect: proved
    exchange(&both.left, &both.right);
    assert(both.left == &b && both.right == p); // expect: proved
    struct pair *one = allocate(sizeof *one), *two = allocate(sizeof *two);
    *one = both;
    two->left = one->right;
    assert(one != two && two->left == &a); // expect: proved
    if (argc > 1)
        *pp = &b;
    assert(p == &a || p == &b); // expect: proved
    assert(p == &a); // expect: refuted
    return 0;
}
