// kbprove: utlist_cdl
// The CDL_ macros of utlist.
#include <assert.h>
#include <stddef.h>
#include <utlist.h>

struct player { struct player *prev, *next; };
struct table { struct player *dealer; };

/*@ requires \valid(table) && \valid(player) && \detached(player) && table->dealer != player; */
void join(struct table *table, struct player *player) // expect: proved
{
    CDL_APPEND(table->dealer, player);
    assert(player->next == table->dealer); // expect: proved
}
