// kbprove: none
// Two arguments step the same field, in no defined order.
// verdict: not VALID
#include <assert.h>
struct machine { int stack[4], top; };
static int subtract(int a, int b) { return a - b; }
int main(void) { struct machine m = { { 5, 3 }, 0 }; assert(subtract(m.stack[m.top++], m.stack[m.top++]) == 2); return 0; }
