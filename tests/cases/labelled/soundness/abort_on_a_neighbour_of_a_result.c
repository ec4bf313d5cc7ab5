// kbprove: none
// The result lies in the other channel.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
struct channel { int count; };
struct pair { struct channel in, out; };
int main(void) { struct pair p = { { 5 }, { 0 } }; p.out.count = fflush(stdout); if (p.in.count) abort(); return 0; }
