// kbprove: dll_null --function insert
// NOT REPRODUCED in my own words: this form is refuted as it should be. The failure shows with
//   python3 libs.py KBPROVE glib      (the lines "unknown: g_list_insert:385" and ":388")
// There, deleting `n->prev = at->prev` or `at->prev = n` is unknown ("Z3 could not settle the arithmetic within the
// budget"), though two nodes and position 1 fail. The first is refuted with no contracts at all, or with --effort 10.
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
