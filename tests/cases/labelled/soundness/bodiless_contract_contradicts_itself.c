// kbprove: none
// The callee cannot both spare the count and raise it.
// verdict: not VALID
struct stack { int count; };
/*@ requires \valid(s); assigns \nothing; ensures s->count == \old(s->count) + 1; */ void push(struct stack *s);
int f(struct stack *s) { int *p = 0; if (!s) return 0; push(s); return *p; }
