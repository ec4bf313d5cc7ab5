// kbprove: none
// The caller gets `get` through a private table and two functions.
// verdict: INVALID
#include <assert.h>
static int get(int i) { assert(i != 3); return i; }
static const struct ops { int (*get)(int); } ops = { get };
static const struct ops *find(void) { return &ops; }
const struct ops *driver(void) { get(0); return find(); }
