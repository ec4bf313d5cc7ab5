// kbprove: none
// A pointer that is made from a row must stay in it.
// verdict: not VALID
int main(void) { int m[3][4]; int *r = m[1]; r[4] = 0; }
