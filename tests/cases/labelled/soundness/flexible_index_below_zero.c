// kbprove: none
// `d[-1]` is the field before the flexible array.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct st {
    int cap, top;
    int d[];
};
void f(int i)
{
    struct st *s = malloc(sizeof *s + 100 * sizeof(int));
    if (!s)
        return;
    s->cap = 4;
    s->top = 0;
    if (i >= 0 && i < 100)
        s->d[i - 1] = 7;
    assert(s->top == 0);
    free(s);
}
