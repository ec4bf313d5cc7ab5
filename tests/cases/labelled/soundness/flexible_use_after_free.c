// kbprove: none
// An element of a flexible array is read after its struct is freed.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct m {
    int n;
    char d[];
};
int f(struct m *m)
{
    int s = 0;
    for (int i = 0; i < m->n; i++)
        if (m->d[i] == ':') {
            free(m);
            return m->d[i];
        }
    return s;
}
