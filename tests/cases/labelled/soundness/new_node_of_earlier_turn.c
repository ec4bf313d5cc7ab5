// kbprove: dll_null --skip leak
// Only the last turn sets `peer`, so the second loop writes through garbage.
// verdict: not VALID
#include <stdlib.h>
struct it { struct it *next, *prev, *peer; int v; };
/*@ requires \valid(h); */
void f(struct it *h, int k) {
    for (;;) {
        struct it *n = malloc(sizeof *n);
        if (!n) return;
        n->next = h->next; n->prev = h; if (n->next) n->next->prev = n; h->next = n;
        if (k-- <= 0) { n->peer = n; break; }
    }
    for (struct it *p = h; p; p = p->next) { if (p->peer) p->peer->v = 1; p->peer = NULL; }
}
