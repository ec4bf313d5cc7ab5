// kbprove: dll
// The nodes of a ring may be elements of one array.
// verdict: not VALID
#include <assert.h>
struct node {
    struct node *next, *prev;
    int key;
};
/*@ requires \valid(a); requires \valid(b); */
void f(struct node *a, struct node *b) {
    int n = 0;
    for (struct node *p = a->next; p != a; p = p->next)
        if (n < 300)
            n++;
    if (n == 300)
        assert(a != b - 1);
}
