// kbprove: sys_list
// A list is emptied by resetting its head, and its first element still points into that.
#include <stddef.h>
#include <sys/queue.h>

struct timer { int deadline; LIST_ENTRY(timer) link; };
LIST_HEAD(timers, timer);

void cancel_all(struct timers *timers) // expect: refuted
{
    LIST_INIT(timers);
}
