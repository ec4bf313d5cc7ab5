// kbprove: none
// A block of no bytes has no first one.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int f(unsigned k, unsigned n, unsigned i)
{
    if (k * 7u != 123456789u)
        return 0;
    char *p = malloc(n);
    if (!p)
        return 0;
    if (i < n || i == 0)
        p[i] = 0;
    free(p);
    return 0;
}
