// kbprove: none
// A local char buffer is returned as a pointer to a struct.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct hdr {
    int a, b;
};
struct hdr *f(void)
{
    _Alignas(8) char buf[64] = { 0 };
    struct hdr *h = (struct hdr *)buf;
    h->a = 1;
    return h;
}
