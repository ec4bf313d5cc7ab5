// kbprove: none
// `get` is exported through `my_ops`, so its one direct call is not the only one.
// verdict: INVALID
#include <assert.h>
static int tab[4];
static int get(int i) { assert(i != 3); return tab[i & 7]; }
struct ops { int (*get)(int); };
const struct ops my_ops = { get };
int first(void) { return get(0); }
