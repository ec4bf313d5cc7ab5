// kbprove: none
// The abort depends on no result of the library.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
static int sum(int a, int b) { return a - b; }
int main(void) { if (puts("test") < 0) return 1; if (sum(2, 2) != 4) abort(); exit(0); }
