// kbprove: positive_part.ax
// An axiom on a struct says nothing of a part's type where that stands alone.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct a { int k; struct { int x; } l, *spare; };
void make(struct a *p) { p->spare = calloc(1, sizeof *p->spare); }
void f(struct a *p) { if (p->spare) assert(p->spare->x > 0); }
