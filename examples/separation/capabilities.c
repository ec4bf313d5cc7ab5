// kbprove: shapes
// Each function asks for no more than it needs, so its caller keeps all the rest.
#include <stdlib.h>

struct node { struct node *next; int key; };

//@ requires \read(list(first));
int first_key(struct node *first)
{
    return first ? first->key : 0; // expect: proved
}

/*@ requires \write(node->key |-> _);
    ensures \write(node->key |-> 0); */
void clear(struct node *node) // expect: proved
{
    node->key = 0; // expect: proved
}

/*@ requires \own(list(first)) && first != \null;
    ensures \own(list(\result)); */
struct node *pop(struct node *first) // expect: proved
{
    struct node *next = first->next;
    if (first_key(first))
        clear(first);            // expect: proved
    assert(first->next == next); // expect: proved
    free(first);                 // expect: proved
    return next;                 // expect: proved
}
