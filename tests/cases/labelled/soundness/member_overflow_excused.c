// kbprove: none
// The size in bytes is passed as a count, so every call overflows.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct s {
    int hist[64];
    int n;
};
static void clear(int *h, int n)
{
    while (n--)
        *h++ = 0;
}
void f(struct s *s) { clear(s->hist, sizeof s->hist); }
