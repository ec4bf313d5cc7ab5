// kbprove: none
// After the loop, the pointer is only known to be some pointer.
// verdict: not VALID
int *g;
void f(int n) { int x = 0, y = 0, *p = 0; for (int i = 0; i < n; i++) p = p == &x ? &y : &x; g = p; }
