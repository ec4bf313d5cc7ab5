// kbprove: none
// The library divides.
// verdict: not VALID
#include <stdlib.h>

int main(void) {
    int n = rand() & 0;
    return div(10, n).quot;
}
