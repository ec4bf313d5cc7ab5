// kbprove: none
// `memset` of a row must stay in it.
// verdict: not VALID
#include <string.h>
int main(void) { int m[3][4]; memset(m[1], 0, 20); }
