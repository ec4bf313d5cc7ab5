// kbprove: none --allocations-succeed
// Each node is an array of its own, and no row of a larger one.
// verdict: VALID
#include <stdlib.h>
typedef void *pair[2];

int main(void)
{
    pair *first = NULL, **end = &first;
    while (rand()) {
        *end = calloc(1, sizeof **end);
        end = (pair **)&(**end)[1];
    }
    while (first) {
        pair *next = (*first)[1];
        free(first);
        first = next;
    }
    return 0;
}
