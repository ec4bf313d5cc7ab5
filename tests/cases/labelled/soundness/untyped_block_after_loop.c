// kbprove: none
// A block that has no type yet is still there after a loop has passed its address around.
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
