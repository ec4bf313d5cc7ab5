// kbprove: none
// The abort answers `getchar`, though the other side ends the run too.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
int main(void) { if (getchar() == EOF) abort(); exit(0); }
