// kbprove: none
// A cast does not separate an object from itself.
// verdict: INVALID
struct H { int t; }; struct A { int t; int x; };
/*@ requires \separated(a, b); */ void w(struct H *a, struct A *b);
void g(void) { struct A x = {0}; w((struct H *)&x, &x); }
