// kbprove: none
// A caller of `api` may pass 0 to the function that its resolver returns.
// verdict: not VALID
static int impl(int i) { int d = 1; if (i == 0) d = 0; return 100 / d; }
static void *res(void){return impl;}
int api(int) __attribute__((ifunc("res")));
int other(void) { return impl(1); }
