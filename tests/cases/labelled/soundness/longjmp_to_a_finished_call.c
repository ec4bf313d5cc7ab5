// kbprove: none
// The caller of `setjmp` has returned.
// verdict: not VALID
#include <setjmp.h>
static jmp_buf buffer;
static int prepare(void) { return setjmp(buffer); }
int main(void) { if (prepare()) return 0; longjmp(buffer, 1); }
