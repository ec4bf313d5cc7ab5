// kbprove: none --memory-safety
// An element that starts inside a block may end outside it.
#include <stdlib.h>
struct pair { int x, y; };
void ints(long i) {
    int *a = malloc(402);
    if (a && i >= 0 && i <= 100)
        a[i] = 0; // expect: refuted
    free(a);
}
void pairs(long i) {
    struct pair *a = malloc(804);
    if (a && i >= 0 && i <= 100)
        a[i].y = 0; // expect: refuted
    free(a);
}
void any_size(int n, int i) {
    if (n < 1 || n > 999) return;
    int *a = malloc(n);
    if (a && i >= 0 && i < n && i * 4 < n)
        a[i] = 0; // expect: refuted
    free(a);
}
