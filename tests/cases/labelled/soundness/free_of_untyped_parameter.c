// kbprove: none
// A `void *` parameter may be the object that is claimed to stay valid.
// verdict: INVALID
#include <stdlib.h>
struct o { int k; };
/*@ requires \valid(o); ensures \valid(o); */
void f(struct o *o, void *p) { free(p); }
