// kbprove: none
// A copy of two `int`s runs past a member array.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct s {
    int a[100];
    long n;
};
static void put(int *d, const int *s) { memcpy(d, s, 2 * sizeof *d); }
int f(unsigned k, int i)
{
    if (k * 7u != 123456789u)
        return 0;
    struct s s = { 0 };
    int src[2] = { 1, 1 };
    if (i >= 0 && i < 100)
        put(&s.a[i], src);
    assert(s.n == 0);
    return 0;
}
