// kbprove: none
// The caller owns what these return.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
int main(void) { free(realpath(".", NULL)); free(tempnam(NULL, "x")); }
