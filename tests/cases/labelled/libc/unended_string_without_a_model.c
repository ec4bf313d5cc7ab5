// kbprove: none
// The function has no model, but its prototype asks for a string.
// verdict: not VALID
#define _GNU_SOURCE
#include <string.h>

int main(void) {
    char b[4];
    memset(b, 'x', 4);
    return strcasestr(b, "y") != 0;
}
