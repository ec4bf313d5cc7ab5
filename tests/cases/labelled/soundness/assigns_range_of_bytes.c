// kbprove: none
// A range in `assigns` is filled in the cells of the parameter's type, whatever the argument really points at.
// vc/contracts.rs, stand_in (`self.fill(area, ..)` for ranges); vc/axioms.rs, footprint.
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
