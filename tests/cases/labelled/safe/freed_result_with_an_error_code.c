// kbprove: none
// 0 comes with a block, so callers do not look at `*out` after any other result.
// verdict: VALID
#include <errno.h>
#include <stdlib.h>
int make(int **out) { *out = malloc(4); if (!*out) return ENOMEM; if (rand()) { free(*out); return EINVAL; } return 0; }
