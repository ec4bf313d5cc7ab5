// kbprove: none
// A local that a loop has chosen is left in *out.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void f(int n, int **out)
{
    int a = 0, b = 1;
    int *cur = &a;
    for (int i = 0; i < n; i++)
        cur = cur == &a ? &b : &a;
    *out = cur;
}
