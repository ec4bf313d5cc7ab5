// kbprove: none
// Each row of the table ends its string.
// verdict: VALID
#include <stdio.h>
#include <string.h>
static const char days[3][4] = {"mon","tue","wed"};
void f(unsigned i) { if (i < 3) puts(days[i]); }
int main(void) { for (int i = 0; i < 3; i++) puts(days[i]); }
