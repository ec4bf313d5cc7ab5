// kbprove: none
// Code that finds the function in its section may pass 0.
// verdict: not VALID
__attribute__((used, section("hooks"))) static int impl(int i) { int d = 1; if (i == 0) d = 0; return 100 / d; }
int other(void) { return impl(1); }
