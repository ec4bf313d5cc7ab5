// kbprove: none
// A flexible array ends with its initialiser.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static struct {
    int n;
    int d[];
} g = { 2, { 1, 2 } };
int f(unsigned k)
{
    if (k * 7u != 123456789u)
        return 0;
    return g.d[5];
}
