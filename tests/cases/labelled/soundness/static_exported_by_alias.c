// kbprove: none
// A caller of `api` may pass 0, whatever `other` does.
// verdict: not VALID
static int impl(int i) { int d = 1; if (i == 0) d = 0; return 100 / d; }
int api(int) __attribute__((weak, alias("impl")));
int other(void) { return impl(1); }
