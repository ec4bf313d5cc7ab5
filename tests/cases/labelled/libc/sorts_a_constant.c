// kbprove: none
// A sort writes its array.
// verdict: not VALID
#include <stdlib.h>

static int cmp(const void *a, const void *b) { return *(int *)a > *(int *)b; }
static const int a[3] = {3, 2, 1};
int main(void) {
    qsort((void *)a, 3, sizeof *a, cmp);
    return 0;
}
