// kbprove: none
// The system function takes over nothing that lies beside its buffer.
// verdict: not VALID
#include <stdlib.h>
#include <unistd.h>
struct host { char *note; char name[64]; };
int main(void)
{
    struct host *host = malloc(sizeof *host);
    if (!host)
        return 1;
    host->note = malloc(99);
    gethostname(host->name, sizeof host->name);
    free(host);
    return 0;
}
