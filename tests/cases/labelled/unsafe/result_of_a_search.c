// kbprove: none
// A search may return the NULL at which it has stopped.
// verdict: INVALID
#include <stddef.h>
struct n { int key; struct n *next; };
static struct n *find(struct n *h, int k) { while (h && h->key != k) h = h->next; return h; }
int get(struct n *h, int k) { return find(h, k)->key; }
