// kbprove: none
// `bad` is stored through a pointer that a global starts with.
// verdict: not VALID
#include <assert.h>
/*@ ensures \result >= 0; */
int (*hook)(void);
static int (**slot)(void) = &hook;
static int bad(void) { return -1; }
int main(void) { *slot = bad; assert(hook() >= 0); }
