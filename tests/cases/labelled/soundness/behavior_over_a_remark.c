// kbprove: none
// The `requires` still belongs to the behavior.
// verdict: not VALID
//@ behavior positive:
//@   assumes x > 0;
//@
// The divisor.
//@   requires y > 0;
int f(int x, int y) { /*@ assert y > 0; */ return y; }
