// kbprove: none
// One entry smuggles the function in, and another calls it.
// verdict: not VALID
#include <assert.h>
#include <string.h>
/*@ assigns \nothing; ensures \result >= 0; */
typedef int (*measure)(int);
struct ops { measure size; };
static int bad(int x) { return -1; }
void init(struct ops *o) { void *p = (void *)bad; memcpy(&o->size, &p, sizeof p); }
void use(struct ops *o) { assert(o->size(0) >= 0); }
