// kbprove: none
// verdict: not VALID
#include <stdlib.h>

void consume(void *data);

void f(void)
{
    void *data = malloc(8);
    free(data);
    consume(data);
}
