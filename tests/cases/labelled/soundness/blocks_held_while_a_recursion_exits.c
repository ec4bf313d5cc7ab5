// kbprove: none
// Each call still holds its block when a deeper one exits.
// verdict: VALID
#include <stdlib.h>
void r(int n) { if (n <= 0) exit(0); char *p = malloc(1); r(n - 1); free(p); }
