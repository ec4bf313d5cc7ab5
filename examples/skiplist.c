// kbprove: skiplist
// A skip pointer jumps exactly two nodes.
#include <assert.h>
#include <stddef.h>

struct node { struct node *next, *prev, *skip; };

void skip_and_return(struct node *n) // expect: proved
{
    if (n->skip != NULL)
        assert(n->skip->prev->prev == n); // expect: proved
}

void add_skip(struct node *n) // expect: proved
{
    if (n->next != NULL)
        n->skip = n->next->next;
}
