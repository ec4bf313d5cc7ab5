// kbprove: none
// Beyond a byte, the result need be no byte either.
// verdict: not VALID
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

int main(void) {
    int c = 0x130 + (rand() & 1);
    assert(tolower(c) < 256);
    return 0;
}
