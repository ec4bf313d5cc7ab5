// kbprove: none
// A `void *` that a loop makes opaque takes the type of its next cast, but its block stays a block of bytes. No struct
// is live there, so the run ends. vc/memory/origin.rs, lose_track (`pointee == VOID` counts as exact) and adopt.
#include <assert.h>
#include <stdlib.h>
struct x { int a; };
static void *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }

int main(void)
{
    void *a = xmalloc(16), *b = xmalloc(16), *cur = a;
    while (rand() % 2) cur = cur == a ? b : a;
    struct x *p = cur;
    p->a = 1;
    assert(p->a == 2); // expect: refuted
}

// The same cause: the store goes to the cells of the cast's type. This one breaks strict aliasing, but not at -O0.
void generic_cell(int n)
{
    struct x *v = 0, one;
    void *p = &v, *q = &v;
    while (n-- > 0) { void *t = p; p = q; q = t; }
    *(void **)p = &one;
    assert(v == 0); // never: proved
}
