// kbprove: none
// The callee's clause does not cover this call.
// verdict: not VALID
/*@ behavior ok: assumes x>0; exits \false; */ void chk(int x);
/*@ exits \false; */ void f(void){ chk(0); }
