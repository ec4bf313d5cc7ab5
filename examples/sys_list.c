// kbprove: sys_list
// The LIST macros of the system's own <sys/queue.h>.
#include <assert.h>
#include <stddef.h>
#include <sys/queue.h>

struct timer { int deadline; LIST_ENTRY(timer) link; };
LIST_HEAD(timers, timer);

void expire(struct timers *expired, struct timer *timer) // expect: proved
{
    LIST_REMOVE(timer, link);
    LIST_INSERT_HEAD(expired, timer, link);
    assert(LIST_FIRST(expired) == timer); // expect: proved
}
