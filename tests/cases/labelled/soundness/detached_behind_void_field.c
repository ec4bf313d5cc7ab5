// kbprove: dll
// A function with no body may find the detached node in a `void *` field.
// verdict: not VALID
#include <assert.h>
struct node { struct node *next, *prev; int val; };
struct ctx { void *user, *head; };
/*@ requires \valid(c); */ void flush(struct ctx *c);
/*@ requires \valid(n) && \detached(n) && \valid(c) && c->user == n && \valid(h) && h != n && c->head == h; ensures \detached(n); */
void f(struct ctx *c, struct node *h, struct node *n) { flush(c); assert(h->next != n); }
