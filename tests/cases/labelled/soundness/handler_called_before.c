// kbprove: none
// The handler runs a second time.
// verdict: not VALID
#include <stdlib.h>
static char *buffer;
static void done(void) { free(buffer); }
int main(void) { buffer = malloc(4); done(); atexit(done); }
