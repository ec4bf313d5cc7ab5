// kbprove: none
// `handler` is handed to the caller, and the call that would fit it is of another function.
// verdict: INVALID
#include <stdlib.h>
struct w { void (*h)(int); };
static void handler(int n) { char *p = malloc(4); if (!p) return; free(p); p[0] = n; }
static void quiet(int n) { }
void setup(struct w *w) { void (*log)(int) = quiet; w->h = handler; log(1); }
