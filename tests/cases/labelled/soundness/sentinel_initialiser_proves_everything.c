// kbprove: none
// The initial value (a sentinel) and the law that nothing dangles on entry contradict each other, so all of the entry
// is proved. vc/memory/laws.rs, state_initial_values with state_that_nothing_dangles.
#include <assert.h>
struct x { int a; };
#define TOMBSTONE ((struct x *)-1)
static struct x *const table[100] = { TOMBSTONE };

struct x *lookup(unsigned i, int n)
{
    struct x *p = table[i % 100];
    assert(n == 42 || p == (struct x *)&n); // expect: refuted
    return p;
}
