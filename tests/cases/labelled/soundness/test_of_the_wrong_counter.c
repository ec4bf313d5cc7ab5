// kbprove: none
// No turn changes the test.
// verdict: not VALID
void clear(int *a, int n) { int i = 0, j = 0; while (i < n) a[j++] = 0; }
