// kbprove: none
// The function is meant to return, and never does.
// verdict: INVALID
#include <stdlib.h>
#define CHECK(c) ((void)((c) || (abort(), 0)))
int encode(int k) { CHECK(sizeof k == 5); return k; }
