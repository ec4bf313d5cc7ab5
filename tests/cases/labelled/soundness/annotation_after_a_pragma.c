// kbprove: none
// The assignment stays under the `if`.
// verdict: not VALID
void f(int c){ int r=0; if (c)
#pragma GCC unroll 2
/*@ assert \true; */ r=1; /*@ assert r==1; */ }
