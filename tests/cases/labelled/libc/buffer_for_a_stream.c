// kbprove: none
// The call was meant to be one of sprintf.
// verdict: not VALID
#include <stdio.h>

int main(void) {
    char b[8] = "abc";
    fprintf(b, "x");
    return 0;
}
