// kbprove: none
// The library keeps what `localtime` returns.
// verdict: not VALID
#include <stdlib.h>
#include <time.h>
int main(void) { time_t now = time(0); free(localtime(&now)); }
