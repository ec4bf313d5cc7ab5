// kbprove: none
// No counterexample has unseen code write a static that it cannot name.
#include <assert.h>
void unseen(void);
static int ready;

void start(void)
{
    ready = 1;
    unseen();
    assert(ready == 1); // never: refuted
}
