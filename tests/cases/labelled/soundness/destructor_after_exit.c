// kbprove: none
// The destructor runs at `exit` too.
// verdict: INVALID
#include <stdlib.h>
static char *buffer;
__attribute__((destructor)) static void finish(void) { free(buffer); }
static void quit(void) { exit(0); }
int main(void) { buffer = malloc(4); free(buffer); quit(); }
