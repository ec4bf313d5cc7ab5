// kbprove: none
// The end of one row is the start of the next.
// verdict: VALID
static void f(int *r, int n) { int *e = r + n; while (r < e) *r++ = 0; }
static int last(int *e) { return e[-1]; }
int main(void) { int m[3][4]; f(m[0], 4); f(m[1], 4); f(m[2], 4); return last(m[0] + 4); }
