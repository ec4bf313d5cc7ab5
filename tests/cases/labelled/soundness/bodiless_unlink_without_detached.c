// kbprove: dll
// The node is left a member that its neighbours do not lead to.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
/*@ requires \valid(n); assigns n->next->prev, n->prev->next; ensures \old(n->prev)->next == \old(n->next); */
void del(struct node *n);
/*@ requires \valid(n); */
void f(struct node *n) { struct node *o = n->next; del(n); assert(o == n); }
