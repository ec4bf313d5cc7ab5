// kbprove: dll
// Each element of an array is a member, even if a wrapper has allocated it.
#include <stdlib.h>
struct node { struct node *next, *prev; };
static void *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }

struct node *pair(void) // never: proved
{
    struct node *p = xmalloc(2 * sizeof *p);
    p[0].next = p[0].prev = p;
    p[1].next = p[1].prev = NULL;
    return p;
}
