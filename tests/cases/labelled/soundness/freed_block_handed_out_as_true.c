// kbprove: none
// Here 1 is success, and comes with a freed block.
// verdict: not VALID
#include <stdlib.h>
int make(int **out) { *out = malloc(4); if (!*out) return 0; free(*out); return 1; }
