// kbprove: none
// A function that is sure to end the run only chooses how, and `errno` may be the program's own.
#include <errno.h>
#include <stdlib.h>
static void panic(void) { if (getenv("SOFT")) exit(1); abort(); } // never: proved
void checks(int n) { if (n != 4) panic(); }

static int parse(const char *s) { if (*s != '1') errno = EINVAL; return 0; }
void parses(void) { errno = 0; parse("x"); if (errno) abort(); } // never: proved
