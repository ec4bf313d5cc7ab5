// kbprove: none
// A matrix whose rows have no fixed length is no row itself.
// verdict: VALID
int main(void) { int n = 4; int m[3][n]; int *r = m[1]; r[3] = 0; }
