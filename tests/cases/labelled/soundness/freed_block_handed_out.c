// kbprove: none
// It reports success, with a freed block as its result.
// verdict: not VALID
#include <stdlib.h>
int make(int **out) { int *p = malloc(sizeof *p); if (!p) return -1; *out = p; free(p); return 0; }
