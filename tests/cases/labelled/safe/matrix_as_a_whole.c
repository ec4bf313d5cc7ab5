// kbprove: none
// The first element of a matrix stands for all of it.
// verdict: VALID
#include <string.h>
int main(void) { int m[3][4]; memset(m, 0, sizeof m); int *p = &m[0][0]; for (int i = 0; i < 12; i++) p[i] = i; memset(&m[0][0], 0, sizeof m); memset(m[1], 0, sizeof m[1]); memset(&m[1], 0, 2 * sizeof m[1]); p = (int *)m; p[11] = 0; }
