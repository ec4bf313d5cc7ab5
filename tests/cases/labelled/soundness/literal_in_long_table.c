// kbprove: none
// A long table leads to string literals too.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define T "a", "b", "c", "d", "e", "f", "g", "h", "i", "j"
static char *const names[100] = { T, T, T, T, T, T, T, T, T, T };
int f(unsigned k, unsigned i)
{
    if (k * 7u != 123456789u)
        return 0;
    if (i < 100)
        names[i][0] = 'X';
    return 0;
}
