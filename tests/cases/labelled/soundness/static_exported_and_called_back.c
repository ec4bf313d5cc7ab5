// kbprove: none
// Unseen code may call `done` once more.
// verdict: not VALID
#include <stdlib.h>
static char *buffer;
static void done(void) { free(buffer); }
void (*hook)(void) = done;
void work(void);
int main(void) { buffer = malloc(1); done(); work(); }
