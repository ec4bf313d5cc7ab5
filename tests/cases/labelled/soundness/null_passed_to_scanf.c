// kbprove: none --memory-safety
// `scanf` writes through its arguments.
#include <stdio.h>
void f(int *p) {
    scanf("%d", p); // expect: refuted
}
