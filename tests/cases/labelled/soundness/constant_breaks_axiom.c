// kbprove: positive_key.ax
// No heap satisfies the axiom, since the sentinel never does.
// verdict: not VALID
struct node { int key; };
static const struct node nil = {0};
int f(const struct node *p) { if (!p) p = &nil; return 100 / p->key; }
