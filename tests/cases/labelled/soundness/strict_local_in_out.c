// kbprove: none --memory-safety
// The strict mode finds all that the default one does.
// verdict: INVALID
/*@ requires \valid(out); */ void f(int **out) { int x; *out = &x; }
