// kbprove: dll
// Unseen code may find the detached node in a `void *` that nothing compares.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
struct box { void *item; }; void ext(struct box *);
/*@ requires \valid(n) && \detached(n) && \valid(h) && h != n; ensures \detached(n); */
void f(struct node *n, struct node *h, struct box *b) { ext(b); assert(h->next != n); }
