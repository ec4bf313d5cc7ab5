// kbprove: shapes
// One function for each way of overstepping a contract.
#include <stdlib.h>

struct node { struct node *next; int key; };

//@ requires \read(list(first));
void writes_what_it_may_only_read(struct node *first)
{
    if (first)
        first->key = 0; // expect: refuted
}

/*@ requires \write(*node |-> _);
    ensures emp; */
void frees_what_it_has_borrowed(struct node *node)
{
    free(node); // expect: refuted
}

//@ requires \read(node->next |-> _);
int reads_outside_its_footprint(struct node *node)
{
    return node->key; // expect: refuted
}

/*@ requires list(first) && first != \null;
    ensures list(\result); */
struct node *leaks_a_node(struct node *first)
{
    return first->next; // expect: refuted
}
