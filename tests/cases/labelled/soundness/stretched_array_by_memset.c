// kbprove: none
// An array of one is stretched, and filled for a variable length.
// verdict: not VALID
#include <assert.h>
#include <stdlib.h>
#include <string.h>
struct packet { int length; char data[1]; };
void f(int i)
{
    struct packet *p = malloc(sizeof *p + 400);
    if (!p)
        return;
    p->data[4] = 0;
    memset(p->data, 1, i & 15);
    assert(p->data[4] == 0);
    free(p);
}
