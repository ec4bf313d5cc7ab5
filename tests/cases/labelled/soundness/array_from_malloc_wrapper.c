// kbprove: dll
// When the size reaches malloc through a parameter, a struct that axioms speak of is alone in its block. The other
// elements are no members, so `preserves` skips them. vc/memory/allocation.rs, allocate (`repeats`).
#include <stdlib.h>
struct node { struct node *next, *prev; };
static void *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }

struct node *pair(void) // expect: refuted
{
    struct node *p = xmalloc(2 * sizeof *p);
    p[0].next = p[0].prev = p;
    p[1].next = p[1].prev = NULL;
    return p;
}
