// kbprove: none
// Popping an empty stack reads its header.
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
int pop(struct st *s) { return s->d[--s->top]; }
int main(void)
{
    struct st *s = malloc(sizeof *s + 4 * sizeof(int));
    if (!s)
        return 0;
    s->cap = 4;
    s->top = 0;
    int r = pop(s);
    free(s);
    return r;
}
