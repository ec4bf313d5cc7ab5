// kbprove: none
// The second walk goes one node further than the first has counted.
// verdict: INVALID
#include <stddef.h>
struct n { int key; struct n *next; };
int last(struct n *h) { int c = 0; for (struct n *p = h; p; p = p->next) c++; if (!c) return 0;
 struct n *q = h; for (int i = 0; i < c; i++) q = q->next; return q->key; }
