// kbprove: none
// The callee takes an argument that it is not given.
// verdict: not VALID
#include <stdarg.h>
static int sum(int n, ...) { va_list ap; va_start(ap, n); int s = 0; for (int i = 0; i < n; i++) s += va_arg(ap, int); va_end(ap); return s; }
int main(void) { return sum(3, 1, 2); }
