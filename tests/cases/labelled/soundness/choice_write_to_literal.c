// kbprove: none
// A write at a variable index to a string literal chosen by ?:.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void f(int c, int i)
{
    char buf[4] = "abc";
    char *s = c ? "abc" : buf;
    if (i >= 0 && i < 3)
        s[i] = 'x';
}
