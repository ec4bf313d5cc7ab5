// kbprove: none
// The flexible array of a freed struct is returned.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct m {
    int n;
    char text[];
};
char *f(struct m *m)
{
    char *t = m->text;
    free(m);
    return t;
}
