// kbprove: none
// A callback may come in a struct, or be left by one entry for the unseen code that another calls.
#include <assert.h>
struct visitor { void (*visit)(int); };
static void by_value(int depth) { assert(depth > 0); } // expect: refuted
/*@ requires n >= 0; */
void descend(int n, struct visitor v) { if (n > 0) descend(n - 1, v); else v.visit(n); }
void start(int n) { if (n > 0) descend(n, (struct visitor){ by_value }); }

struct events { void (*notify)(long); };
static void on_stack(long x) { assert(x > 0); } // never: proved
/*@ assigns \nothing; */
void dispatch(struct events *);
void lends_table(void) { struct events events = { on_stack }; on_stack(1); dispatch(&events); }

static void by_setter(short x) { assert(x > 0); } // never: proved
void (*hook)(short);
static void set_hook(void (*function)(short)) { hook = function; }
void install(void) { by_setter(1); set_hook(by_setter); }
void poll_events(void);
void idle(void) { poll_events(); }
