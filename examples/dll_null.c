// kbprove: dll_null --memory-safety
// A stack of heap nodes, with no invalid access and nothing left dangling.
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };

/*@ requires top == \null || top->prev == \null; */
struct node *push(struct node *top, int key) // expect: proved
{
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        return top;
    *n = (struct node){ .next = top, .key = key }; // expect: proved
    if (top != NULL)
        top->prev = n;
    return n;
}

/*@ requires \valid(top) && top->prev == \null; */
struct node *pop(struct node *top) // expect: proved
{
    struct node *rest = top->next;
    if (rest != NULL)
        rest->prev = NULL; // expect: proved
    free(top); // expect: proved
    return rest;
}
