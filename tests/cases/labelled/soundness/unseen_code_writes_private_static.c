// kbprove: none
// A false refutation: unseen code writes a static whose address is never taken, and which nothing sets to any value
// but 1. The `const` attribute is ignored in the same way. vc/calls.rs, call_unseen, and the replay.
#include <assert.h>
void unseen(void);
static int ready;

void start(void)
{
    ready = 1;
    unseen();
    assert(ready == 1); // never: refuted
}
