// kbprove: none
// Nothing at this call says that the string is a format.
// verdict: not VALID
#include <stdarg.h>
#include <stdio.h>

static void say(const char *f, ...) {
    va_list ap;
    va_start(ap, f);
    vfprintf(stderr, f, ap);
    va_end(ap);
}
int main(void) {
    void (*lg)(const char *, ...) = say;
    lg("%s\n", 42);
    return 0;
}
