// kbprove: utlist_dl
// The DL_ macros of utlist. Each item names the cart whose list it is on.
#include <assert.h>
#include <stddef.h>
#include <utlist.h>

struct item { struct item *prev, *next; struct cart *owner; };
struct cart { struct item *head; };

/*@ requires \valid(cart) && \valid(item) && \detached(item); */
void add_first(struct cart *cart, struct item *item) // expect: proved
{
    item->owner = cart;
    DL_PREPEND(cart->head, item);
    assert(item->prev->next == NULL); // expect: proved
}
