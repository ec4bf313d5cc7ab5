// kbprove: none
// With no axioms, kbprove is a prover of what pointers may alias in plain C.
#include <assert.h>

static void swap(int **a, int **b)
{
    int *first = *a;
    *a = *b;
    *b = first;
}

int main(void)
{
    int x = 1, y = 2;
    int *p = &x, *q = &y;
    swap(&p, &q);
    *p = 3;
    assert(x == 1 && y == 3); // expect: proved
    return 0;
}
