// kbprove: none
// The block is lost when the callee exits.
// verdict: INVALID
#include <stdlib.h>
/*@ assigns \nothing; ensures \false; */
void quit(void) { exit(1); }
int main(void) { char *p = malloc(1); p = 0; quit(); }
