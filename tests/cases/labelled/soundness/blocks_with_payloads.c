// kbprove: none --memory-safety
// The first cast of a block does not make it an array of that type.
#include <stdlib.h>
struct table { int dim[2]; int data[]; };
struct base { int kind; };
struct derived { struct base base; int value; };
struct vector { int count, *data; };

void flexible(void) { struct table *t = malloc(sizeof *t + 1600); if (!t) return; int *d = t->data, k = 2; for (int i = 0; i < 400; i++) if (i % 2 == 0) d[k++] = i; free(t); } // never: refuted
static struct base *make(size_t size) { struct base *b = malloc(size); if (b) b->kind = 1; return b; }
void widened(void) { struct derived *d = (struct derived *)make(sizeof *d); /*@ assert d == \null || \valid(d); */ free(d); } // never: refuted
struct vector *inside(void) { struct vector *v = malloc(sizeof *v + 16); if (v) v->data = (int *)(v + 1); return v; } // never: refuted
