// kbprove: none
// A count that is written in rows may span them.
// verdict: VALID
#include <string.h>
typedef float matrix[4][4];
static char screen[4][8];
void clear(void) { memset(screen[0], 0, sizeof screen); }
void scroll(void) { memmove(screen[0], screen[1], 3 * sizeof screen[0]); }
void copy(matrix to, matrix from) { memcpy(to[0], from[0], sizeof(matrix)); }
