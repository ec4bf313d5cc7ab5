// kbprove: none --memory-safety
// A false refutation: a pointer just past the end of a live array counts as dangling on exit.
// vc/memory/laws.rs, is_sound_pointer, and the same test in the replay.
#include <stdlib.h>
struct vector { int *begin, *end; };

/*@ requires \valid(v); */
void init(struct vector *v) // never: refuted
{
    v->begin = malloc(4 * sizeof(int));
    v->end = v->begin ? v->begin + 4 : 0;
}
