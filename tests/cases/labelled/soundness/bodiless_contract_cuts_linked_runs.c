// kbprove: dll
// The contract breaks the axioms unless the node is alone.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
/*@ requires \valid(n); assigns n->next, n->prev; ensures n->next == n && n->prev == n; */
void init(struct node *n);
/*@ requires \valid(n); */
void f(struct node *n) { struct node *o = n->next; init(n); assert(o == n); }
