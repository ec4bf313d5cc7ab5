// kbprove: none
// No caller has a say in an index that comes from input.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct s {
    int hist[16];
    int n;
};
static void bump(int *h, unsigned char c) { h[c >> 3]++; }
void f(struct s *s) { bump(s->hist, getchar()); }
