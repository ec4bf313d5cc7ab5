// kbprove: none
// Integers have their widths, and a signed overflow proves nothing.
#include <assert.h>
#include <limits.h>

void successor(int x)
{
    if (*) assert(x + 1 > x); // expect: unknown
    if (x < 100) assert(x + 1 > x); // expect: proved
}

void wraps(unsigned x)
{
    assert(x + 1 > x); // expect: refuted
}

void chain(int a, int b, int c)
{
    assume(a < b && b <= c);
    assert(a != c); // expect: proved
    assert(b < c); // expect: refuted
}

void narrowing(int x)
{
    signed char c = x;
    assert(c < 128); // expect: proved
    assert(c == x); // expect: refuted
}

void products(unsigned x, unsigned y)
{
    assert(x * 2 % 2 == 0); // expect: proved
    assert((x & y) <= x); // expect: proved
    assert(x * 3 != 7); // expect: refuted
}

void in_range(void)
{
    int x = getInt(2, 5);
    assert(x >= 2 && x <= 5); // expect: proved
    assert(x != 5); // expect: refuted
}

void floating(double d, int x)
{
    int y = x;
    assert(d * 2 >= d); // expect: unknown
    assert(y == x); // expect: proved
}

void bounds_of_one_branch(int k)
{
    int sum = k + 1;
    if (k >= 0 && k < 10) assert(sum + 1 > 1); // expect: proved
    else if (k < 0) assert(sum < 1); // expect: proved
    if (k < 100) assert(sum + 1 > 1); // expect: refuted
}

void bounds_end_with_their_branch(unsigned k)
{
    unsigned next = 0;
    if (k < 10) next = k + 1 > 0;
    assert(k + 1 > 0); // expect: refuted
}
