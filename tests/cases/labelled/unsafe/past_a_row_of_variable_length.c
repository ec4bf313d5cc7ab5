// kbprove: none
// An index must stay in its row, whatever the length of that is.
// verdict: INVALID
int f(int n) { if (n < 2 || n > 10) return 0; int m[n][n]; for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) m[i][j] = 0; m[0][n] = 1; return m[0][0]; }
