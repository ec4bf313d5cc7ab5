// kbprove: none
// The `exit` in the destructor does not start it again.
// verdict: UNKNOWN
#include <stdio.h>
#include <stdlib.h>
static char *buffer;
static void die(void) { exit(1); }
__attribute__((destructor)) static void finish(void) { free(buffer); if (fflush(stdout)) die(); }
int main(void) { buffer = malloc(4); }
