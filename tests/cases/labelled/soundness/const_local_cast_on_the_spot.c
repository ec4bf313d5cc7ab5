// kbprove: none
// The cast leaves the plain name of the local.
// verdict: INVALID
int main(void) { const int c = 1; *(int *)&c = 2; return 0; }
