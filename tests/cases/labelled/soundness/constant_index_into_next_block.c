// kbprove: none
// An offset of 4 GiB leads to no other local.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int f(unsigned k)
{
    if (k * 7u != 123456789u)
        return 0;
    int a[4] = { 0 }, b[4] = { 0 };
    int *p = a;
    p[1 << 30] = 1;
    return b[0];
}
