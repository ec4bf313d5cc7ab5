// kbprove: dll_null
// An xmalloc with a body: its block has no type, so a later write through a node reached by a loop is "a write through
// a pointer that may have been cast from another type". With malloc called directly, this is proved.
// It takes GLib from 12 of 12 to 10 of 12 (g_list_append, g_list_insert).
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
