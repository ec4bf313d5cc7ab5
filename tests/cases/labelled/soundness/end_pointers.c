// kbprove: none --memory-safety
// A pointer just past a live array does not dangle.
#include <stdlib.h>
struct vector { int *begin, *end; };

/*@ requires \valid(v); */
void init(struct vector *v) // never: refuted
{
    v->begin = malloc(4 * sizeof(int));
    v->end = v->begin ? v->begin + 4 : 0;
}
