// kbprove: none
// Two of the four cases are missing.
// verdict: not VALID
int f(int k) { switch (k & 3) { case 0: return 1; case 1: return 2; } __builtin_unreachable(); }
