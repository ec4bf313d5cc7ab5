// kbprove: none
// A store of four bytes changes four elements.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void)
{
    unsigned char *b = calloc(16, 1);
    if (!b)
        return 0;
    *(uint32_t *)(b + 4) = 0x01020304;
    assert(b[5] == 0);
    free(b);
}
