// kbprove: none
// The contract says that the callee keeps its argument.
// verdict: not VALID
struct context { int *buffer; };
/*@ requires \valid(c); assigns c->buffer; ensures c->buffer == b; */ void attach(struct context *c, int *b);
/*@ requires \valid(c); */ void init(struct context *c) { int b[4] = {0}; attach(c, b); }
