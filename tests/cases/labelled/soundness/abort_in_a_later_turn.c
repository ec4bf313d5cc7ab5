// kbprove: none
// Only in the first turn does `c` hold a result.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
void f(int n) { int c = getchar(); for (int i = 0; i < n; i++) { if (c == EOF) abort(); c = EOF; } }
