// kbprove: none
// A store of an `int` reaches the `short`s that lie there.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct r {
    int id;
    short a, b;
};
int f(unsigned k, unsigned i)
{
    if (k * 7u != 123456789u)
        return 0;
    struct r t[100] = { 0 };
    if (i < 200) {
        ((int *)t)[i] = -1;
        if (i == 1)
            assert(t[0].a == 0);
    }
    return 0;
}
