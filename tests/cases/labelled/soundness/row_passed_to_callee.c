// kbprove: none
// A callee must stay in the row that it is handed.
// verdict: not VALID
static void f(int *r, int n) { for (int i = 0; i < n; i++) r[i] = 0; }
int main(void) { int m[3][4]; f(m[1], 5); }
