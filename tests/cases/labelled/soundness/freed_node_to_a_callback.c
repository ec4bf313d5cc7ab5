// kbprove: none
// verdict: not VALID
#include <stdlib.h>

struct node { struct node *next; };

void drop(struct node *n, void (*notify)(struct node *))
{
    free(n);
    notify(n);
}
