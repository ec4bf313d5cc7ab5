// kbprove: none
// The abort answers the parameter, and not the library.
// verdict: not VALID
#include <stdlib.h>
#include <stdio.h>
static void set(int *p, int x) { *p = x; }
void f(int x) { int r = puts("a"); set(&r, x); if (r < 0) abort(); }
