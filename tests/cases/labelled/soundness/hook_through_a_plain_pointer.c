// kbprove: none
// The pointer through which `bad` is stored has lost the typedef.
// verdict: INVALID
#include <assert.h>
/*@ ensures \result >= 0; */
typedef int (*counter)(void);
static int bad(void) { return -1; }
int main(void) { counter c; int (**p)(void) = &c; *p = bad; assert(c() >= 0); }
