// kbprove: none
// A cast in an annotation applies to the mathematical value.
#include <stddef.h>
/*@ ensures (long)(a + b) <= 2147483647; */
void sum(int a, int b) {} // expect: refuted
/*@ ensures (long)(a - b) >= 0; */
void difference(unsigned a, unsigned b) {} // expect: refuted
/*@ ensures \result == (size_t)(n * 4); */
size_t bytes(unsigned n) { return (size_t)n * 4; } // expect: proved
