// kbprove: none
// What one turn frees at one index, another reads at the next.
#include <stdio.h>
#include <stdlib.h>

struct node { int value; };

int pop_to(struct node **a, size_t n, size_t keep) {
    if (n <= keep)
        return 0;
    while (n > keep)
        free(a[--n]);
    return a[n]->value; // never: proved
}

void behind(char **a) {
    for (char **p = a + 1; *p; p++) {
        puts(p[-1]); // expect: refuted
        free(*p);
    }
}

int in_step(struct node **a, size_t n) {
    int all = 0;
    while (n > 0) {
        all ^= a[n - 1]->value; // expect: proved
        free(a[--n]); // expect: proved
    }
    return all;
}
