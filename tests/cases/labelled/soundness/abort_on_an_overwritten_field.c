// kbprove: none
// The callee puts its own value in the place of the result.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
struct reader { int c; };
static void reset(struct reader *r) { r->c = EOF; }
void f(struct reader *r) { r->c = getchar(); reset(r); if (r->c == EOF) abort(); }
