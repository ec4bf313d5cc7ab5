// kbprove: none --memory-safety
// The callee takes a pointer from outside for the start of a heap block. The caller runs the body, but quietly, so the
// bad free just ends the run. vc/memory/allocation.rs, freed_area; vc/contracts.rs (`inline(.., true)`).
#include <stdlib.h>
struct n { int x; };
struct outer { long key; struct n in; };

/*@ requires \valid(p); assigns \nothing; */
void drop(struct n *p) { free(p); }

int main(void)
{
    struct n local = {0};
    drop(&local); // never: proved
}

void interior(void)
{
    struct outer *o = malloc(sizeof *o);
    if (o) drop(&o->in); // never: proved
}
