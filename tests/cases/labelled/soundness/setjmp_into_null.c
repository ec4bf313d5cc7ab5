// kbprove: none
// The buffer is NULL.
// verdict: not VALID
#include <setjmp.h>
int main(void) { jmp_buf *buffer = 0; if (setjmp(*buffer)) return 1; return 0; }
