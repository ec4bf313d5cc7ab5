// kbprove: dll
// The program leaves nothing open, so its one counterexample is the same under any solver.
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };
struct node head = { &head, &head, 0 };

static void link_after(struct node *pos, struct node *n)
{
    n->next = pos->next;
    n->prev = pos;
    pos->next = n; /* </svg> & "<b>" \N */
}

int main(void)
{
    struct node *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL)
        abort();
    for (int i = 0; i < 30; i++)
        fresh->key += 2;
    link_after(&head, fresh);
    return 0;
}
