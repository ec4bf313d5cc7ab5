// kbprove: utlist_dl
// Stepping over the first item loses the way to the last, which its prev held.
#include <stddef.h>
#include <utlist.h>

struct item { struct item *prev, *next; struct cart *owner; };
struct cart { struct item *head; };

/*@ ensures \detached(\result); */
struct item *take_first(struct cart *cart) // expect: refuted
{
    struct item *first = cart->head;
    if (first != NULL)
        cart->head = first->next;
    return first;
}
