// kbprove: none
// The high byte of `h->len` makes an index too large.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct hdr {
    uint16_t type, len;
};
int main(void)
{
    char t[8] = { 0 };
    unsigned char *b = calloc(32, 1);
    if (!b)
        return 0;
    struct hdr *h = (struct hdr *)(b + 4);
    h->len = 0x200;
    t[b[7] * 4] = 1;
    free(b);
    return t[0];
}
