// kbprove: none
// A constant table may hold a pointer that points at nothing.
#include <assert.h>
struct x { int a; };
#define TOMBSTONE ((struct x *)-1)
static struct x *const table[100] = { TOMBSTONE };

struct x *lookup(unsigned i, int n)
{
    struct x *p = table[i % 100];
    assert(n == 42 || p == (struct x *)&n); // expect: refuted
    return p;
}
