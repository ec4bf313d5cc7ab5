// kbprove: none
// An element of a local chosen by ?: is left in *out.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void f(int c, int i, char **out)
{
    char small[64];
    static char big[256];
    char *b = c ? small : big;
    *out = b + (i & 7);
}
