// kbprove: none --memory-safety
// A callee may be handed a dangling pointer inside a cell or a struct.
#include <stdlib.h>
struct n { int x; };

/*@ requires \valid(pp); */
int get(struct n **pp) { return *pp ? (*pp)->x : 0; } // expect: refuted

int main(void)
{
    struct n *p = malloc(sizeof *p);
    free(p);
    return get(&p);
}

struct box { struct n *p; };
/*@ assigns \nothing; */
int unbox(struct box b) { return b.p ? b.p->x : 0; } // expect: refuted

int by_value(void)
{
    struct box b = { malloc(sizeof(struct n)) };
    free(b.p);
    return unbox(b);
}
