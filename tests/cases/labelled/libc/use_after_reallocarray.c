// kbprove: none
// The old block is gone.
// verdict: not VALID
#define _GNU_SOURCE
#include <stdlib.h>

int main(void) {
    int *p = malloc(4);
    if (!p)
        return 1;
    int *q = reallocarray(p, 100, 4);
    if (!q) {
        free(p);
        return 1;
    }
    p[0] = 1;
    return 0;
}
