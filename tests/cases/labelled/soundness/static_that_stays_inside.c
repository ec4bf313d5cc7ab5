// kbprove: none
// No caller gets hold of `half`, so only the calls here count.
// verdict: VALID
#include <assert.h>
static int half(int i) { assert(i % 2 == 0); return i / 2; }
static const struct step { const char *name; int (*run)(int); } steps[] = { { "half", half } };
static int apply(const struct step *step, int i) { return step->run(i); }
int two(void) { return apply(steps, 4); }
const char *name(void) { return steps[0].name; }
