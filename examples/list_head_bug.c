// kbprove: list_head
// A task is freed while it is still on a ring.
#include <stdlib.h>

struct list_head { struct list_head *next, *prev; };
struct task { int priority; struct list_head queue; };

void destroy(struct task *task) // expect: refuted
{
    free(task);
}
