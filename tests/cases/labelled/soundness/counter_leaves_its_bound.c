// kbprove: none
// The counter goes the wrong way.
// verdict: not VALID
void clear(int *a, int n) { for (int i = n - 1; i >= 0; i++) a[i] = 0; }
