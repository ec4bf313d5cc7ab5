// kbprove: none
// In the function, the name is the parameter's.
// verdict: not VALID
/*@ logic integer size = 100; */
void f(int size) { /*@ assert size > 0; */ }
