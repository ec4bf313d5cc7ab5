// kbprove: none
// `d[16]` leaves a member array that a choice has picked.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct db {
    char front[16], back[16];
    int len;
};
void f(int c, int i)
{
    struct db s = { 0 };
    char *d = c ? s.front : s.back;
    if (i >= 0 && i <= 16)
        d[i] = 1;
    assert(s.len == 0);
}
