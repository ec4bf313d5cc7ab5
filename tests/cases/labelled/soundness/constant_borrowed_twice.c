// kbprove: none
// No piece of a borrowed constant stays with the caller.
// verdict: not VALID
#include <assert.h>
#include <stdlib.h>
struct node {
    struct node *next;
    int key;
};
static const int T[4] = {1, 2, 3, 4};
/*@ requires \read(a[0..0] |-> _) ** \read(b[0..0] |-> _); ensures a != b; */
void two(const int *a, const int *b) {}
/*@ requires \read(a[0..0] |-> _) ** *p |-> _; ensures emp; */
void one(const int *a, struct node *p) { free(p); }
int main(void) {
    struct node *p = malloc(sizeof *p);
    if (!p)
        return 0;
    one(T, p);
    two(T, T);
    assert(0);
}
