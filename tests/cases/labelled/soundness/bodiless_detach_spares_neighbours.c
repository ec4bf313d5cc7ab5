// kbprove: dll
// The neighbours still lead to the node, unless it is alone.
// verdict: not VALID
struct node { struct node *next, *prev; };
/*@ requires \valid(n); assigns n->next, n->prev; ensures \detached(n); */ void del(struct node *n);
/*@ requires \valid(n); ensures \detached(n); */ void f(struct node *n) { struct node *o = n->next; del(n); assert(o == n); }
