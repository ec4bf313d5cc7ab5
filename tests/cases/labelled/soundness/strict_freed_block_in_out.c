// kbprove: none --memory-safety
// The pointer that dangles is no field and no global.
// verdict: INVALID
#include <stdlib.h>
/*@ requires \valid(out); */ void f(int **out) { int *p = malloc(sizeof *p); *out = p; free(p); }
