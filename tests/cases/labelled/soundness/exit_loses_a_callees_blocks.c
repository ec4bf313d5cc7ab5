// kbprove: shapes
// The blocks came by a contract.
// verdict: not VALID
#include <stdlib.h>
struct node {
    struct node *next;
    int key;
};
/*@ requires emp; ensures list(\result); */
struct node *make(void) {
    return calloc(1, sizeof(struct node));
}
int main(void) {
    make();
    make();
    exit(0);
}
