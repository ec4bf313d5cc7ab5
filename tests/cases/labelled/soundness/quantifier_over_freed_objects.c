// kbprove: none
// The variable is followed only in the first state, in which `p` is live.
// verdict: not VALID
#include <stdlib.h>
struct node { int key; };
/*@ requires \valid(p) && p->key == 1;
    ensures \forall struct node *q; \valid{Pre}(q) && \old(q->key) == 1 ==> q != p; */
void f(struct node *p) { free(p); }
