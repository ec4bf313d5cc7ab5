// kbprove: none
// `__builtin_unreachable()` may say what callers see to.
enum kind { A, B };

int covered(enum kind k) { switch (k) { case A: return 1; case B: return 2; } __builtin_unreachable(); } // never: refuted
void assumed(int x) { if (x < 0) __builtin_unreachable(); } // never: refuted

/*@ requires x >= 0; */
void required(int x) { if (x < 0) __builtin_unreachable(); } // expect: proved
