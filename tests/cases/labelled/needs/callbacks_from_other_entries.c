// kbprove: none
// Unseen code is no stranger to what it can get at by calling the program.
#include <stdlib.h>
struct link { long *buffer; };
void run(void), on_close(void (*)(void *), void *);
static int *shared;
static void drop(void *data) { struct link *link = data; link->buffer = 0; }

void start(struct link *link) { shared = malloc(8); on_close(drop, link); }
void stop(void) { free(shared); shared = 0; }
void by_a_static(void) { if (!shared) return; run(); shared[0] = 0; } // never: proved
void by_a_callback(struct link *link) { if (!link->buffer) return; run(); link->buffer[0] = 0; } // never: proved
