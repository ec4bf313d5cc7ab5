// kbprove: none
// A `char *` that is read from memory on entry is taken to point only at chars. The callee's `ensures` rests on that,
// and the caller assumes it though it plainly passes the bytes of an int. vc/memory/origin.rs, adopt; contracts.rs.
#include <assert.h>
struct writer { char *out; int length; };

/*@ requires \valid(w); ensures w->length == \old(w->length); */
void put(struct writer *w) { w->out[0] = 1; }

int main(void)
{
    struct writer w = { (char *)&w.length, 0 };
    put(&w);
    assert(w.length == 0); // never: proved
}
