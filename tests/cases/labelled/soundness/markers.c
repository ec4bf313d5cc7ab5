// kbprove: none
// A pointer from outside may be a marker, which can be compared but not followed.
#include <assert.h>
struct n { int x; };
#define GONE ((struct n *)-1)

/*@ assigns \nothing; ensures \result == 0; */
int is_gone(struct n *p) { return p == GONE; }

int main(void)
{
    assert(is_gone(GONE) == 0); // never: proved
}

struct table { struct n *slot; };
void field(struct table *t)
{
    assert(t->slot != GONE); // never: proved
}
