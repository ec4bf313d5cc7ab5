// kbprove: none
// After the `\let`, the name is the constant's again.
// verdict: VALID
/*@ logic integer limit = 10; */
/*@ ensures (\let limit = 3; limit > 0) && \result < limit; */
int f(void) { { int limit = 1; (void)limit; } /*@ assert limit == 10; */ return 5; }
