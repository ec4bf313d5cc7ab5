// kbprove: dll
// The axioms decide the links that the contract leaves open.
// verdict: VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
/*@ requires \valid(pos) && \valid(n) && \detached(n) && n != pos;
 assigns n->next, n->prev, pos->next, pos->next->prev;
 ensures pos->next == n && n->next == \old(pos->next); */
void put_after(struct node *pos, struct node *n);
/*@ requires \valid(p) && \valid(n) && \detached(n) && n != p; */
void f(struct node *p, struct node *n) { put_after(p, n); assert(n->prev == p); }
