// kbprove: none
// Nothing has failed on either side of the branch.
// verdict: not VALID
#include <stdlib.h>
void f(int c, int n) { if (c) n = 1; else n = 2; if (n == 2) abort(); }
