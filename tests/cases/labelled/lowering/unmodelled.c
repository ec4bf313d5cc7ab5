// kbprove: none.ax
// What is not modelled makes its dependants unknown, and nothing else.
#include <assert.h>
#include <immintrin.h>
#include <setjmp.h>
#include <stdarg.h>

#define ONCE(x) (*(volatile __typeof__(x) *)&(x))

void floating(double d, int x)
{
    int y = x;
    double e = d * 2;
    assert(y == x); // expect: proved
    assert(e == e); // expect: unknown
}

void variadic(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    int first = va_arg(rest, int);
    va_end(rest);
    assert(count == count); // expect: proved
    assert(first == 0); // expect: unknown
}

static jmp_buf escape;

void returns_twice(void)
{
    int turns = 0;
    if (setjmp(escape))
        assert(turns == 0); // never: proved
    turns = 1;
    longjmp(escape, 1);
}

void nested(void)
{
    int x = 0;
    void change(void) { x = 1; }
    change();
    assert(x == 0); // never: proved
}

void leaves_a_nested_function(void)
{
    __label__ out;
    void leave(void) { goto out; } // expect: unknown
    leave();
out:
    assert(0);
}

__m512i intrinsic(__m512i a)
{
    return _mm512_mullo_epi64(a, a); // expect: unknown
}

volatile int device;

void volatiles(int *p)
{
    ONCE(*p) = 1;
    assert(ONCE(*p) == 1); // expect: proved
    device = 1;
    assert(device == 1); // expect: refuted
}

void assembly(int *p)
{
    int kept = 1, output = 1;
    *p = 1;
    asm volatile("" : "=r"(output));
    assert(kept == 1 && *p == 1); // expect: proved
    assert(output == 1); // expect: unknown
}

void variable_struct(int n)
{
    assume(n == 3);
    struct sized { char bytes[n]; };
    n++;
    assert(sizeof(struct sized) == 4); // never: proved
}
