// kbprove: none
// `d[i]` may be `d[2]`, though the block is one of headers.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct hdr {
    int n;
    char *name;
};
void f(int i)
{
    struct hdr *h = calloc(1, sizeof *h + 400 * sizeof(int));
    if (!h)
        return;
    int *d = (int *)(h + 1);
    if (i >= 0 && i < 100) {
        d[2] = 0;
        d[i] = 1;
        assert(d[2] == 0);
    }
    free(h);
}
