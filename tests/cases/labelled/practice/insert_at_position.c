// kbprove: dll_null --function insert
// An insertion that lacks a store, behind two loops and a signed position.
#include <stdlib.h>
struct node { void *data; struct node *next, *prev; };
static struct node *nth(struct node *l, unsigned n)
{
    while (n-- > 0 && l)
        l = l->next;
    return l;
}
static struct node *final(struct node *l)
{
    if (l)
        while (l->next)
            l = l->next;
    return l;
}
/*@ ensures \result->data == v || l != \null; */
struct node *append(struct node *l, void *v)
{
    struct node *n = malloc(sizeof *n), *last = final(l);
    n->data = v;
    n->next = NULL;
    n->prev = last;
    if (!l)
        return n;
    last->next = n;
    return l;
}
/*@ ensures \result->data == v && \result->next == l; */
struct node *prepend(struct node *l, void *v)
{
    struct node *n = malloc(sizeof *n);
    n->data = v;
    n->next = l;
    n->prev = l ? l->prev : NULL;
    if (n->prev)
        n->prev->next = n;
    if (l)
        l->prev = n;
    return n;
}
/*@ ensures position == 0 ==> \result->data == v; */
struct node *insert(struct node *l, void *v, int position) // expect: refuted
{
    if (position <= 0)
        return position ? append(l, v) : prepend(l, v);
    struct node *at = nth(l, position);
    if (!at)
        return append(l, v);
    struct node *n = malloc(sizeof *n);
    n->data = v;
    at->prev->next = n;
    n->next = at;
    at->prev = n;
    return l;
}
