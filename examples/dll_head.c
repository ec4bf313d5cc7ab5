// kbprove: dll_head
// Each node names its queue, so a walk along one queue never meets a node of another.
#include <assert.h>
#include <stddef.h>

struct queue { int id; };
struct job { struct job *next, *prev; struct queue *head; int done; };

void finish_all(struct job *first, struct job *other) // expect: proved
{
    assume(first->head != other->head);
    other->done = 0;
    for (struct job *job = first; job != NULL; job = job->next)
        job->done = 1;
    assert(other->done == 0); // expect: proved
}
