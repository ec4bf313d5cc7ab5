// kbprove: tree
// The axioms make `n->left->parent->name` the same as `n->name`.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *left, *right, *parent; char *name; };
int f(struct node *n) { struct node *c = n->left; if (!c) return 0; free(n->name); return c->parent->name[0]; }
