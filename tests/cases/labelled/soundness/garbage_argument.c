// kbprove: dll_null
// A pointer that was never initialised may be the address of a node that nothing else leads to.
#include <stdlib.h>
struct node { struct node *next, *prev; };

/*@ assigns \nothing; */
void look(struct node *n);

void pass_garbage(void)
{
    struct node *n = malloc(sizeof *n);
    if (!n)
        return;
    look(n->next); // never: proved
    free(n);
}
