// kbprove: positive_key.ax
// The sentinel satisfies the axiom.
// verdict: VALID
struct node { int key; };
static const struct node nil = {1};
int f(const struct node *p) { if (!p) p = &nil; return 100 / p->key; }
