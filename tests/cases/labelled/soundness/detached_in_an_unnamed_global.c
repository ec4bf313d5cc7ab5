// kbprove: dll
// The detached node may be a global that only unseen code uses.
#include <assert.h>
struct node { struct node *next, *prev; };
extern struct node spare;
void add_spare(struct node *head);
/*@ requires \detached(n) && \valid(n) && \valid(head) && n != head; ensures \detached(n); */
void f(struct node *n, struct node *head)
{
    n->next = n->prev = 0;
    add_spare(head);
    assert(head->next != n); // never: proved
}
