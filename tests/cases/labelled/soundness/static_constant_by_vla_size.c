// kbprove: none
// The only write is in an array's length.
// verdict: VALID
static int n = 1;
int main(void) { char b[++n]; b[0] = 0; return b[0]; }
