// kbprove: none --memory-safety
// No pointer in a returned struct or a flexible array may dangle.
#include <stdlib.h>
struct n { int x; };
struct box { struct n *p; };
struct box result(void) // never: proved
{
    struct box b = { malloc(sizeof(struct n)) };
    free(b.p);
    return b;
}

struct vector { int count; struct n *slot[]; };
struct vector *flexible(void) // never: proved
{
    struct vector *v = malloc(sizeof *v + 8);
    if (!v) return 0;
    v->slot[0] = malloc(sizeof(struct n));
    free(v->slot[0]);
    return v;
}
