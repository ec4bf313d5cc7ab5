// kbprove: none
// Unseen code that is shown no struct of a type can be needed to leave it alone.
#include <stdint.h>
#include <stdlib.h>
struct owner { int count; };
struct job { struct owner *owner; int count, marks[8]; };
struct task { struct owner *owner; };
struct task *current;
struct text { char *bytes; long size; };
struct queue { struct item { struct item *next; } *first; };
struct box { void *data; };
void post(struct box *);
void say(const char *), tick(int), enrol(struct job *), keep(void *), note(uintptr_t), later(void (*)(void));
static void idle(void) {}

int logs(struct job *job) { say("hello"); return job->owner->count; } // expect: proved
int tests_first(struct job *job) { if (!job->owner) return 0; say("hello"); return job->owner->count; } // expect: proved
void each(struct job *job) { for (int i = 0; i < job->count; i++) tick(job->marks[i]); } // expect: proved
void visit(struct job *job, void (*act)(int, void *), void *data) { for (int i = 0; i < job->count; i++) act(job->owner->count, data); } // expect: proved
int boxed(struct job *job, struct box *box) { box->data = job; post(box); return job->owner->count; } // never: proved
int inner(struct job *job) { keep(&job->count); return job->owner->count; } // never: proved
void literal(struct text *text) { say("hello"); text->bytes[0] = 0; } // expect: proved
void sized(struct text *text) { text->size = 8; char *bytes = malloc(text->size); if (!bytes) return; tick(1); bytes[text->size - 1] = 0; free(bytes); } // expect: proved
void undone(struct text *text) { text->bytes = malloc(8); tick(1); free(text->bytes); text->bytes = 0; } // never: refuted
void drain(struct queue *queue) { while (queue->first) { struct item *item = queue->first; queue->first = item->next; tick(1); free(item); } } // never: refuted
int tests_last(struct job *job) { say("hello"); int count = job->owner->count; return job->owner ? count : 0; } // expect: refuted
int enrolled(struct job *job) { enrol(job); if (!job->owner) return 0; tick(1); return job->owner->count; } // never: proved
int kept(struct job *job) { keep(job); return job->owner->count; } // never: proved
int numbered(struct job *job) { note((uintptr_t)job); return job->owner->count; } // never: proved
int called_back(struct job *job) { later(idle); return job->owner->count; } // never: proved
int public(struct task *task) { tick(1); return task->owner->count; } // never: proved
