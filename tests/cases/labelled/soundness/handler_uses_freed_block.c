// kbprove: none
// The handler runs after the block has been freed.
// verdict: not VALID
#include <signal.h>
#include <stdlib.h>
static int *count;
static void handle(int number) { if (count) *count = 1; }
int main(void) { count = malloc(sizeof *count); free(count); signal(SIGUSR1, handle); raise(SIGUSR1); return 0; }
