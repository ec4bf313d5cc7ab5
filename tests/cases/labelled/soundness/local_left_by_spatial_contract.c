// kbprove: shapes
// The store is in a callee with a footprint.
// verdict: not VALID
struct node { struct node *next; int key; };
int *g;
/*@ requires g |-> _; ensures g |-> p; */ void keep(int *p) { g = p; }
/*@ requires g |-> _; ensures g |-> _; */ void f(void) { int x; keep(&x); }
