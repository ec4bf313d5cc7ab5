// kbprove: none
// A contract that was proved of characters says nothing where the caller passes the bytes of an `int`.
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
