// kbprove: none
// The contract on the field of `A` is not that of `B`, though neither has a tag.
// verdict: not VALID
#include <assert.h>
typedef struct { /*@ assigns \nothing; ensures \result > 0; */ int (*get)(void); } A;
typedef struct { int (*get)(void); } B;
void f(B *b) { int r = b->get(); assert(r > 0); }
