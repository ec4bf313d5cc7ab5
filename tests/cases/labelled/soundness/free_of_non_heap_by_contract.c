// kbprove: none --memory-safety
// What a callee frees must be a heap block, whatever its contract says.
#include <stdlib.h>
struct n { int x; };
struct outer { long key; struct n in; };

/*@ requires \valid(p); assigns \nothing; */
void drop(struct n *p) { free(p); } // expect: refuted

int main(void)
{
    struct n local = {0};
    drop(&local);
}

void interior(void)
{
    struct outer *o = malloc(sizeof *o);
    if (o) drop(&o->in);
}
