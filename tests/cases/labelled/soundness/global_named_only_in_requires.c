// kbprove: dll
// The assertion fails on a ring of 301 nodes.
// verdict: not VALID
#include <assert.h>
struct node {
    struct node *next, *prev;
    int key;
};
struct node head;
/*@ requires \valid(h); requires h == &head; */
void g(struct node *h) {
    int n = 0;
    for (struct node *p = h->next; p != h; p = p->next)
        if (n < 300)
            n++;
    assert(n < 300);
}
