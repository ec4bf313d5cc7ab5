// kbprove: none
// A long fill in a loop changes memory that the run has not made.
// verdict: not VALID
#include <assert.h>
#include <string.h>
void f(int *a, size_t size, int n)
{
    a[0] = 1;
    for (int i = 0; i < n; i++)
        if (i == 500)
            memset(a, 0, size * sizeof *a);
    assert(a[0] == 1);
}
