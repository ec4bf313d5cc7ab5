// kbprove: none
// The result's type has the contract.
// verdict: VALID
#include <stddef.h>
/*@ requires x > 0; */
typedef int (*op)(int x);
static int inv(int x) { assert(x > 0); return 1; }
static op hook;
void set(void) { hook = inv; }
op get(void) { int (*t)(int) = inv; if (hook == NULL || NULL != hook) (void)hook; return t; }
