// kbprove: none --memory-safety
// The exit obligation skips a struct result, a flexible array and a member of a union.
// vc/entry.rs, end (`!in_memory`); vc/axioms.rs, pointer_fields.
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

struct value { int kind; union { struct n *p; long number; }; };
/*@ requires \valid(v); */
void in_union(struct value *v) // never: proved
{
    v->p = malloc(sizeof(struct n));
    free(v->p);
}
