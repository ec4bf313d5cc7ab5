// kbprove: none
// In the contract, the name is the parameter's.
// verdict: not VALID
/*@ logic integer length = 3; */
/*@ ensures \result == length; */
int f(int length) { return 3; }
