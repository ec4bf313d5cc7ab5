// kbprove: none
// `bad` is stored through the decayed array.
// verdict: not VALID
#include <assert.h>
/*@ ensures \result >= 0; */
int (*table[2])(void);
static int bad(void) { return -1; }
int main(void) { int (**p)(void) = table; p[0] = bad; assert(table[0]() >= 0); return 0; }
