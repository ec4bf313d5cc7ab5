// kbprove: none
// The abort answers the other struct's field, and not the library.
// verdict: not VALID
#include <stdlib.h>
#include <stdio.h>
#include <string.h>
struct s { int r; };
void f(struct s *s, struct s *t) { s->r = puts("a"); *s = *t; if (s->r < 0) abort(); }
