// kbprove: none
// The summary frame's local is held by a hidden block, so it is sheltered from the deeper calls' stores. `observe` lets
// it escape only afterwards, and the next trial makes a new block. vc/recursion.rs, descend; changes.rs, apply.
#include <assert.h>
struct context { int *parent; };

static void visit(struct context *c, int n, int is_inner)
{
    int has_child = 0;
    if (c->parent) *c->parent = 1;
    if (n <= 0) return;
    c->parent = &has_child;
    visit(c, n - 1, 1);
    c->parent = 0;
    assert(!is_inner || !has_child); // expect: refuted
}

void start(int n) { struct context c = {0}; visit(&c, n, 0); }
