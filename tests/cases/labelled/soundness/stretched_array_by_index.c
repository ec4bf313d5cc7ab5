// kbprove: none
// An array of one is stretched, and reached by a constant index and a variable one.
// verdict: not VALID
#include <assert.h>
#include <stdlib.h>
#include <string.h>
struct packet { int length; int data[1]; };
void f(int i)
{
    struct packet *p = malloc(sizeof *p + 400);
    if (!p)
        return;
    p->data[4] = 0;
    p->data[i & 7] = 1;
    assert(p->data[4] == 0);
    free(p);
}
