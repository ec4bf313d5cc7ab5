// kbprove: none
// The function is meant to return, and never does.
// verdict: INVALID
#include <stdlib.h>
#define CHECK(c) do { if (!(c)) abort(); } while (0)
struct wire { char kind; int value; };
int encode(struct wire *w) { CHECK(sizeof *w == 5); return w->value; }
