// kbprove: none
// The environment keeps the array.
// verdict: not VALID
#include <stdlib.h>
static void set(void) { char text[] = "Y=1"; putenv(text); }
int main(void) { set(); char *y = getenv("Y"); return y ? *y : 0; }
