// kbprove: none
// `zero` is stored only in a `B`, whose field has no contract.
// verdict: VALID
typedef struct { /*@ assigns \nothing; ensures \result > 0; */ int (*get)(void); } A;
typedef struct { int (*get)(void); } B;
static int zero(void) { return 0; }
B b = {zero};
int one(void) { return 1; }
A a = {one};
void f(A *p) { assert(p->get() > 0); }
