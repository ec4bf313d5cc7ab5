// kbprove: none
// `step` is handed a result, but the abort in `pop` does not answer it.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
static int depth;
static void pop(void) { if (depth == 0) abort(); depth--; }
static void step(int c) { if (c == EOF) abort(); pop(); }
int main(void) { step(getchar()); return 0; }
