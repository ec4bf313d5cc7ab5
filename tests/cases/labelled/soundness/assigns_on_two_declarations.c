// kbprove: none
// Each `assigns` is a claim of its own.
// verdict: INVALID
/*@ assigns \nothing; */ void f(int *p);
/*@ assigns *p; */ void f(int *p) { *p = 1; }
