// kbprove: none --memory-safety
// A callee assumes that no pointer dangles, in plain cells and struct arguments too. A call checks only fields of
// members, globals and scalar arguments. vc/contracts.rs, establish; laws.rs, state_that_nothing_dangles; entry.rs.
#include <stdlib.h>
struct n { int x; };

/*@ requires \valid(pp); */
int get(struct n **pp) { return *pp ? (*pp)->x : 0; }

int main(void)
{
    struct n *p = malloc(sizeof *p);
    free(p);
    return get(&p); // never: proved
}

struct box { struct n *p; };
/*@ assigns \nothing; */
int unbox(struct box b) { return b.p ? b.p->x : 0; }

int by_value(void)
{
    struct box b = { malloc(sizeof(struct n)) };
    free(b.p);
    return unbox(b); // never: proved
}
