// kbprove: dll_null
// That a node's value does not lie in the node is left to callers, unless the run puts it there or asks.
#include <stdlib.h>

struct node { struct node *next, *prev; void *value; char *name; };

/*@ requires \valid(n) && !n->next && !n->prev; */
void *take(struct node *n) { // expect: proved
    void *value = n->value;
    free(n);
    return value;
}
/*@ requires \valid(n) && !n->next && !n->prev; */
void *take_itself(struct node *n) { // expect: refuted
    n->value = n;
    void *value = n->value;
    free(n);
    return value;
}
/*@ requires \valid(n) && !n->next && !n->prev; */
void *take_either(struct node *n, int *is_inline) { // expect: refuted
    void *value = n->value;
    *is_inline = value == n;
    free(n);
    return value;
}
/*@ requires \valid(n) && !n->next && !n->prev; */
char initial(struct node *n) {
    char *name = n->name;
    free(name);
    free(n);
    return *name; // never: proved
}
