// kbprove: utlist_cdl
// The player may still be seated at another table.
#include <stddef.h>
#include <utlist.h>

struct player { struct player *prev, *next; };
struct table { struct player *dealer; };

void join(struct table *table, struct player *player) // expect: refuted
{
    CDL_APPEND(table->dealer, player);
}
