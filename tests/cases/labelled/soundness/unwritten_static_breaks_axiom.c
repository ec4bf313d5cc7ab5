// kbprove: positive_count.ax
// Nothing writes the static, so it is always 0.
// verdict: not VALID
static int count;
int f(void) { return 100 / count; }
