// kbprove: none
// A compound literal in one arm of a choice dies with the turn.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct o {
    int v;
};
int f(int c, int n)
{
    static struct o d;
    struct o *p = &d;
    for (int i = 0; i < 2; i++) {
        p = c ? &(struct o) { 1 } : &d;
    }
    return p->v;
}
