// kbprove: dll
// The last turn of the loop stores nothing, but the others do.
// verdict: not VALID
struct node { struct node *next, *prev; int *key; };
void f(struct node *h) { int x = 1; for (struct node *p = h->next; p != h; p = p->next) p->key = &x; }
