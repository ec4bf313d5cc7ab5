// kbprove: none
// A pure function may read what it is given.
// verdict: not VALID
#include <stdlib.h>

struct s {
    int x;
};
int len(const struct s *) __attribute__((pure));
int f(void) {
    struct s *p = calloc(1, sizeof *p);
    if (!p)
        return 0;
    free(p);
    return len(p);
}
