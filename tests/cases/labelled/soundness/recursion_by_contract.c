// kbprove: none --memory-safety
// An inner call goes by the contract only if it is handed what the function's own check takes for granted.
#include <stdlib.h>
/*@ assigns \nothing; */
int peek(int **slot, int n) { return n > 0 ? peek(slot, n - 1) : slot && *slot ? **slot : 0; } // expect: refuted
void dead_cell(int n)
{
    int *p = malloc(4);
    free(p);
    if (n > 0) peek(&p, n);
}

static const int limit = 0;
/*@ requires \valid(p); */
void set(int *p, int n) { if (n > 0) set(p, n - 1); else *p = 1; } // expect: refuted
void constant(int n) { if (n > 0) set((int *)&limit, n); }
