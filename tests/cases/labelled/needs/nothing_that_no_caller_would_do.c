// kbprove: none
// A counterexample does not rest on a test that the code never makes, or on a string that is some other object.
#include <stdlib.h>
struct counter { int count; };
struct job { struct counter *counter; struct job *next, *child; char *name; };
void touch(struct job *);
int open_counter(struct counter **);

static int step(int *p, int a, int b) { if (a) { if (b) { *p = 1; return 0; } } return 1; } // expect: proved
int steps(int *p, int a, int b) { return step(p, a, b); }
int across_a_call(struct job *job) { job->counter->count = 1; touch(job); return job->counter->count; } // expect: unknown
int tested_too_early(struct job *job) { if (!job->counter) return 0; touch(job); return job->counter->count; } // expect: refuted
int opened(void) { struct counter *counter = 0; return open_counter(&counter) < 0 ? -1 : counter->count; } // expect: unknown
void names(struct job *a, struct job *b) { if (a != b) { free(a->name); free(b->name); } } // expect: proved
void one_name(struct job *a, struct job *b) { if (a == b) { free(a->name); free(b->name); } } // expect: refuted

static void drop(struct job *job) { for (struct job *next; job; job = next) { next = job->next; if (job->child) drop(job->child); free(job); } } // expect: proved
static int adopt(struct job *parent, struct job *job) { if (!parent || !job) return 0; job->next = 0; parent->child = job; return 1; }
int add(struct job *parent) { struct job *job = calloc(1, sizeof *job); if (adopt(parent, job)) return 1; drop(job); return 0; } // expect: proved
