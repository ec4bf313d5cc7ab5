// kbprove: none
// A caller may find the function in the table's alias, and pass 0.
// verdict: not VALID
static int impl(int i) { int d = 1; if (i == 0) d = 0; return 100 / d; }
static int (*const tab[1])(int)={impl};
extern int (*const pub[1])(int) __attribute__((alias("tab")));
int other(void) { return tab[0](1); }
