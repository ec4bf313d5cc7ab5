// kbprove: none
// Each frees its block once, and the handler only once it is registered.
// verdict: VALID
#include <stdlib.h>
static char *first, *second;
__attribute__((destructor)) static void finish(void) { free(first); }
static void leave(void) { second[0] = 0; free(second); }
int main(int argc, char **argv)
{
    first = malloc(4), second = malloc(4);
    if (!second)
        return 1;
    atexit(leave);
    if (argc > 2)
        exit(2);
}
