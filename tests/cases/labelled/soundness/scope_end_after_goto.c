// kbprove: none
// A local dies though a `goto` may skip its declaration.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int f(int c)
{
    int *p = 0;
    for (int i = 0; i < 1; i++) {
        if (c)
            goto next;
        int x = 1;
        p = &x;
    next:;
    }
    return p ? *p : 0;
}
