// kbprove: none
// Deeper calls can reach a local whose address lies in an older one.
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
