// kbprove: none
// A node that is linked in before a loop is as good as the others, if it is whole, initialised and never freed.
#include <stdlib.h>

struct node { struct node *up, *side; int mark; };
struct large { struct node node; int more; };

#define CLIMB(from)                            \
    for (struct node *at = from; at; at = at->up) \
        if (at->side)                          \
            at->side->side = at, at->up = at->side->up

void linked(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->up = parent, n->side = NULL, parent->side = n;
    CLIMB(parent); // expect: proved
}
void uninitialised(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->side = NULL, parent->side = n;
    CLIMB(parent); // never: proved
}
void initialised_too_late(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->side = NULL, parent->side = n;
    CLIMB(parent); // never: proved
    n->up = NULL;
}
void freed(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->up = parent, n->side = NULL, parent->side = n;
    free(n);
    CLIMB(parent); // never: proved
}
void too_small(struct node *parent) {
    struct node *n = malloc(sizeof n);
    if (!n)
        return;
    n->up = parent, parent->side = n;
    CLIMB(parent); // never: proved
}
void out_of_scope(struct node *parent) {
    {
        struct node n = {parent};
        parent->side = &n;
    }
    CLIMB(parent); // never: proved
}
void taken_for_larger(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->up = parent->up, n->side = NULL, parent->up = n;
    for (struct node *at = parent; at; at = at->up) {
        at->up = at->up;
        ((struct large *)at)->more = 1; // never: proved
    }
}
void taken_for_an_array(struct node *parent) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    n->up = parent->up, n->side = NULL, parent->up = n;
    for (struct node *at = parent; at; at = at->up) {
        at->up = at->up;
        at[1].mark = 1; // never: proved
    }
}
