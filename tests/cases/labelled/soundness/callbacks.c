// kbprove: none
// Unseen code may call what it is given, and a destructor runs after `main`.
#include <stdlib.h>
static int compare(const void *a, const void *b) {
    assert(a == b); // never: proved
    return 0;
}
void sort(void) {
    int v[2] = {0, 1};
    compare(v, v);
    qsort(v, 2, sizeof *v, compare);
}
int open_files;
__attribute__((destructor)) static void check(void) {
    assert(open_files == 0); // never: proved
}
int main(void) { check(); open_files = 1; }
