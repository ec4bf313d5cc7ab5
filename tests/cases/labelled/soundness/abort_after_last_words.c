// kbprove: none
// The loop only prints, and the program's own check has failed.
// verdict: not VALID
#include <stdlib.h>
#include <unistd.h>
static void fail(const char *message) { while (write(2, message, 1) < 0) {} abort(); }
int main(void) { int n = 3; if (n != 4) fail("x"); return 0; }
