// kbprove: none
#include <assert.h>

void scale(double factor)
{
    int scaled = factor * 0;
    assert(scaled == 0);
    assert(scaled < 1);
}
