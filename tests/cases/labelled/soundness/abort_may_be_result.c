// kbprove: none
// `lookup` returns a result of the library on another path than this.
// verdict: INVALID
#include <stdio.h>
#include <stdlib.h>
static int lookup(const char *k) { if (!*k) return puts("empty"); return -1; }
int main(void) { if (lookup("key") < 0) abort(); return 0; }
