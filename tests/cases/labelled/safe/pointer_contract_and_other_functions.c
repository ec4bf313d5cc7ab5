// kbprove: none
// What gets into the pointer unnoticed meets its contract, and what does not meet it stays elsewhere.
// verdict: VALID
#include <assert.h>
#include <string.h>
/*@ assigns \nothing; ensures \result >= 0; */
typedef int (*measure)(int);
struct ops { measure size; };
struct other { int (*change)(int); };
static int good(int x) { return 1; }
static int minus(int x) { return -1; }
static int (*const table[])(int) = {good, good};
static int run(const measure *t, int i) { return t[i](0); }
void init(struct ops *o, struct other *p) { *(void **)&o->size = (void *)good; p->change = minus; }
int change(struct other *p) { return p->change == NULL ? 0 : p->change(1); }
void use(struct ops *o) { assert(o->size(0) >= 0 && run(table, 1) >= 0); }
