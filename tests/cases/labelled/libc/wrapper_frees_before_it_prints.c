// kbprove: none
// The argument was live only when it was given.
// verdict: not VALID
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *name;
static void die(const char *f, ...) {
    va_list ap;
    free(name);
    va_start(ap, f);
    vfprintf(stderr, f, ap);
    va_end(ap);
    exit(1);
}
int main(void) {
    name = strdup("abc");
    if (!name)
        return 1;
    die("bad %s\n", name);
}
