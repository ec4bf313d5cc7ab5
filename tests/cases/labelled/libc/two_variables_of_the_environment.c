// kbprove: none
// Two names that are no literals may have different values.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>

static char *env(const char *n) { return getenv(n); }
int main(void) {
    char *a = env("HOME"), *b = env("PATH");
    if (!a || !b)
        return 0;
    char *c = malloc(strlen(a) + 1);
    if (!c)
        return 1;
    strcpy(c, b);
    free(c);
    return 0;
}
