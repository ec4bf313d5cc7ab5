// kbprove: none --memory-safety
// A flexible array is freed with its struct.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct m {
    int n;
    int d[];
};
/*@ requires \valid(m) && \valid(&m->d[i]) && i>=0 && i<8; */
int f(struct m *m, int i)
{
    int x = m->d[i];
    free(m);
    m->d[i] = 0;
    return x;
}
