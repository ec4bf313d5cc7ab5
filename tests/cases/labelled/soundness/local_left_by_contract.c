// kbprove: none
// The store is in a callee whose contract stands in for it.
// verdict: not VALID
struct context { int *buffer; int count; };
/*@ requires \valid(c); assigns *c; */ void attach(struct context *c, int *b) { c->buffer = b; }
/*@ requires \valid(c); */ void init(struct context *c) { int b[4] = {0}; attach(c, b); }
