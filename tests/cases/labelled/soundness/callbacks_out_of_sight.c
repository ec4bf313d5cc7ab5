// kbprove: none
// A callback is checked at each depth of a recursion, behind a contract, through a hook, and under a cast.
#include <assert.h>
struct tree { struct tree *left, *right; int key; };
static void visit(struct tree *t) { assert(t->key > 0); } // expect: refuted
/*@ requires each != \null; */
void walk(struct tree *t, void (*each)(struct tree *))
{
    if (!t) return;
    each(t);
    walk(t->left, each);
    walk(t->right, each);
}
void second_level(void)
{
    struct tree below = { 0, 0, -1 }, top = { &below, 0, 1 };
    walk(&top, visit);
}

static void handed(int x) { assert(x > 0); } // never: proved
/*@ assigns \nothing; */
void run(void (*)(int));
void behind_a_contract(void) { handed(1); run(handed); }

static void hooked(long x) { assert(x > 0); } // never: proved
void (*hook)(long) = hooked;
static void stored(short x) { assert(x > 0); } // never: proved
void (*late_hook)(short);
void install(void) { stored(1); late_hook = stored; }
void poll_events(void);
void idle(void) { hooked(1); poll_events(); }

struct base { void (*run)(struct base *); };
struct job { struct base base; int left; };
static void work(struct job *job) { assert(job->left > 0); } // expect: refuted
void start(struct job *job) { job->left = 1; work(job); job->base.run = (void (*)(struct base *))work; }
void resume(struct job *job) { job->left = 0; job->base.run(&job->base); }
