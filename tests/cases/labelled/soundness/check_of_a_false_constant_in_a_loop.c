// kbprove: none
// The function is meant to return, and never does.
// verdict: INVALID
#include <stdlib.h>
#define CHECK(c) while (!(c)) abort()
int encode(int k) { CHECK(sizeof k == 5); return k; }
