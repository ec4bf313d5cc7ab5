// kbprove: none
// A block from `malloc` is no stream.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
int main(void) { FILE *f = malloc(sizeof *f); if (f) fclose(f); }
