// kbprove: none
// `x` is one object on both passes.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void)
{
    int *p = 0, n = 0;
again:;
    int x = 1;
    if (p)
        *p = 2;
    assert(x == 1);
    p = &x;
    if (++n < 2)
        goto again;
}
