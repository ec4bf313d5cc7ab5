// kbprove: none
// The target is too small.
// verdict: not VALID
#include <stdio.h>

int main(void) {
    double d;
    return scanf("%Lf", &d) == 1 ? 0 : 1;
}
