// kbprove: dll_head
// A job is linked into a queue, but goes on naming its old one.
#include <stddef.h>

struct queue { int id; };
struct job { struct job *next, *prev; struct queue *head; };

/*@ requires last != job && last->next == \null;
    requires job->next == \null && job->prev == \null; */
void append(struct job *last, struct job *job) // expect: refuted
{
    last->next = job;
    job->prev = last;
}
