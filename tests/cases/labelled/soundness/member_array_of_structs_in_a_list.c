// kbprove: none
// Each write lands in the next member.
// verdict: not VALID
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
struct pt {
    int x, y;
};
struct node {
    struct node *next;
    char name[4];
    int key;
    struct pt a[2];
    int b, c;
};
int main(void) {
    struct node *h = 0;
    while (__VERIFIER_nondet_int()) {
        struct node *n = calloc(1, sizeof *n);
        if (!n)
            break;
        n->next = h;
        h = n;
    }
    if (h) {
        struct pt *q = h->a;
        q[2].x = 1;                        /* h->b */
        ((unsigned char *)h->name)[5] = 1; /* h->key */
    }
    while (h) {
        struct node *n = h->next;
        free(h);
        h = n;
    }
}
