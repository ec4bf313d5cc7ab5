// kbprove: dll
// The callee finds the detached node through a `struct node **`, and reads through its NULL link.
// verdict: not VALID
#include <assert.h>
#include <stddef.h>
struct node { struct node *next, *prev; int val; };
/*@ requires \valid(slot) && \valid(*slot); assigns \nothing; ensures \result == 1; */
int linked(struct node **slot) { return (*slot)->next->prev == *slot; }
/*@ requires \valid(n) && \detached(n) && \valid(slot) && *slot == n && \separated(slot, n); ensures \detached(n); */
void f(struct node *n, struct node **slot) { n->next = NULL; int r = linked(slot); assert(r); }
