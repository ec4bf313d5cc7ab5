// kbprove: none
// The compound literal ends with the loop.
// verdict: not VALID
int main(void) { int *p = 0; while (!(p = &(int){ 1 })) {} return *p; }
