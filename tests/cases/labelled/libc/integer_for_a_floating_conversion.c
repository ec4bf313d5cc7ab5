// kbprove: none
// The arguments after it are out of step.
// verdict: not VALID
#include <stdio.h>

int main(void) {
    double d = 1.5;
    printf("%f %s\n", 1, "x");
    return 0;
}
