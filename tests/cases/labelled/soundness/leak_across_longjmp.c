// kbprove: none
// The block is lost at the `longjmp`.
// verdict: not VALID
#include <setjmp.h>
#include <stdlib.h>
static jmp_buf b;
static void parse(void) { char *p = malloc(4); if (p) p[0] = 0; longjmp(b, 1); }
int main(void) { if (setjmp(b)) return 0; parse(); return 0; }
