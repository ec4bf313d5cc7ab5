// kbprove: none
// One walker comes to what the other has freed.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; int key; int *value; };

int sum(struct node *first)
{
    int total = 0;
    for (struct node *behind = first, *ahead = first->next; behind && ahead; behind = behind->next, ahead = ahead->next) {
        total = *behind->value;
        free(ahead->value);
    }
    return total;
}
