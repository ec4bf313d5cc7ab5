// kbprove: none
// The comparer needs each element to be a string.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>

static int cmp(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
int main(void) {
    char *a[3] = {"b", 0, "a"};
    qsort(a, 3, sizeof *a, cmp);
    return 0;
}
