// kbprove: none --memory-safety
// The next pointer is read from a node that has just been freed.
#include <stdlib.h>

struct node { struct node *next; };

int main(void)
{
    struct node *list = calloc(1, sizeof *list);
    if (list == NULL)
        return 1;
    free(list);
    list = list->next; // expect: refuted
    return 0;
}
