// kbprove: none
// `stop` may exit, so it is no function that can only abort.
// verdict: INVALID
#include <stdlib.h>
static void finish(int code) { if (code > 255) abort(); exit(code); }
static void drain(int n) { if (n == 7) abort(); }
void stop(int n) { drain(n); finish(0); }
