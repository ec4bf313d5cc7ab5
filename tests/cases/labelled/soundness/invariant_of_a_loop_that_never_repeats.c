// kbprove: none
// The two numbers have nothing to do with each other.
// verdict: not VALID
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
struct node {
    struct node *next;
};
void f(int a, int b) {
    struct node *h = 0;
    while (__VERIFIER_nondet_int()) {
        struct node *n = calloc(1, sizeof *n);
        if (!n)
            break;
        n->next = h;
        h = n;
    }
    while (h) {
        struct node *n = h->next;
        free(h);
        h = n;
    }
    int c = a;
    //@ loop invariant c == b;
    while (c) {
        break;
    }
}
