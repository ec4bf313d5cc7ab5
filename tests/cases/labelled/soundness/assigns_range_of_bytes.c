// kbprove: none
// A range of bytes in `assigns` changes whatever lies there.
#include <assert.h>
#include <stddef.h>

/*@ assigns buf[0 .. n - 1]; */
void fill(unsigned char *buf, size_t n);

void caller(void)
{
    int x = 1;
    fill((unsigned char *)&x, sizeof x);
    assert(x == 1); // never: proved
}
