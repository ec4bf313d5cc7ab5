// kbprove: none
// Callers get the function through a pointer with no contract too.
// verdict: not VALID
/*@ requires x > 0; */
typedef int (*op)(int x);
static int inv(int x) { assert(x > 0); return 1; }
static op hook;
void set(void) { hook = inv; }
int (*get(void))(int) { return inv; }
