// kbprove: none
// The locals of `main` have ended when the destructor runs.
// verdict: INVALID
static int *count;
__attribute__((destructor)) static void finish(void) { if (count) ++*count; }
int main(void) { int n = 0; count = &n; return 0; }
