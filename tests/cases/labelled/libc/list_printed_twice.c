// kbprove: none
// The first call uses the list up.
// verdict: not VALID
#include <stdarg.h>
#include <stdio.h>

static void say(const char *f, ...) {
    va_list ap;
    va_start(ap, f);
    vfprintf(stderr, f, ap);
    vfprintf(stdout, f, ap);
    va_end(ap);
}
int main(void) {
    say("%s %s %s %s %s %s\n", "a", "b", "c", "d", "e", "f");
    return 0;
}
