// kbprove: none
// The call has succeeded, and the program's own check fails.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
int main(void) { int n = 3, status = fflush(stdout); if (status == 0 && n != 4) abort(); return 0; }
