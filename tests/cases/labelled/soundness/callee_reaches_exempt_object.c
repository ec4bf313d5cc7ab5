// kbprove: dll
// A callee may come to a detached object through the struct round it, a `void *` or a quantifier.
#include <assert.h>
struct node { struct node *next, *prev; };
struct item { int key; struct node link; };
struct item *current;

/*@ requires \valid(current); assigns \nothing; ensures \result; */
int is_linked(void) { return current->link.next != 0; }

/*@ requires \valid(current) && \detached(&current->link); ensures \detached(&current->link); */
void through_outer(void)
{
    current->link.next = 0;
    assert(is_linked()); // never: proved
}

struct holder { void *data; };
/*@ requires \valid(h) && \valid((struct node *)h->data); assigns \nothing; ensures \result; */
int holds_linked(struct holder *h) { return ((struct node *)h->data)->next != 0; }

/*@ requires \valid(n) && \detached(n) && \valid(h) && h->data == n; ensures \detached(n); */
void through_void(struct node *n, struct holder *h)
{
    n->next = 0;
    assert(holds_linked(h)); // never: proved
}

/*@ assigns \nothing; ensures \forall struct node *p; p->next != \null; */
void all_linked(void) {}

void through_forall(void)
{
    struct node n = {0};
    all_linked();
    assert(n.next != 0); // never: proved
}
