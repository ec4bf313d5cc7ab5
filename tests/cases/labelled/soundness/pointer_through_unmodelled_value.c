// kbprove: none
// A pointer that passes through something unmodelled may still lead to its object.
#include <assert.h>
#include <stdlib.h>
void unseen(void *);

void through_volatile(void)
{
    int x = 0;
    int *volatile p = &x;
    unseen(p);
    assert(x == 0); // never: proved
}

void through_asm(void)
{
    int x = 0, *p;
    __asm__("" : "=r"(p) : "0"(&x));
    unseen(p);
    assert(x == 0); // never: proved
}

void through_strtol(void)
{
    char text[8] = "12x", *end = 0;
    strtol(text, &end, 10);
    unseen(end);
    assert(text[2] == 'x'); // never: proved
}
