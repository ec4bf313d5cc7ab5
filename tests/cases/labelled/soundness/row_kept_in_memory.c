// kbprove: none
// A pointer keeps its row in memory.
// verdict: not VALID
int main(void) { int m[3][4]; int *rows[3]; for (int i = 0; i < 3; i++) rows[i] = m[i]; rows[1][4] = 0; }
