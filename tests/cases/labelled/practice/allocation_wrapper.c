// kbprove: dll_null
// A wrapper round `malloc` is as good as `malloc`.
#include <stdlib.h>
struct node { void *data; struct node *next, *prev; };
static void *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }
void append(struct node *l, void *data) // expect: proved
{
    struct node *n = xmalloc(sizeof *n);
    n->data = data;
    n->next = n->prev = NULL;
    if (!l)
        return;
    while (l->next)
        l = l->next;
    l->next = n;
    n->prev = l;
}
