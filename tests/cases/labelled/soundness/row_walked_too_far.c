// kbprove: none
// A cursor keeps its row.
// verdict: not VALID
int m[3][4000];
void f(void) { for (int *p = m[1]; p <= m[1] + 4000; p++) *p = 0; }
