// kbprove: none
// A call in the middle loses a block, and the deepest exits.
// verdict: not VALID
#include <stdlib.h>
static _Noreturn void r(int n) { if (n == 5) { char *p = malloc(1); p = 0; } if (n <= 0) exit(0); r(n - 1); }
int main(int argc, char **argv) { if (argc > 0 && argc < 99) r(argc + 8); return 0; }
