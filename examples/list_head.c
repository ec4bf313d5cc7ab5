// kbprove: list_head
// Intrusive rings: the links are embedded in the tasks, and container_of leads back.
#include <assert.h>
#include <stddef.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

struct list_head { struct list_head *next, *prev; };
struct task { int priority; struct list_head queue; };

static void link_between(struct list_head *n, struct list_head *before, struct list_head *after)
{
    n->prev = before;
    n->next = after;
    before->next = n;
    after->prev = n;
}

/*@ requires \valid(task) && \detached(&task->queue) && ready != &task->queue; */
void enqueue(struct list_head *ready, struct task *task) // expect: proved
{
    link_between(&task->queue, ready->prev, ready);
    assert(container_of(ready->prev, struct task, queue) == task); // expect: proved
}

void dequeue(struct task *task) // expect: proved
{
    struct list_head *n = &task->queue;
    n->prev->next = n->next;
    n->next->prev = n->prev;
    n->next = n->prev = n;
}
