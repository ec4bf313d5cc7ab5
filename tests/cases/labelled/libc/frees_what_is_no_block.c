// kbprove: none
// A literal, a global and an argument of `main` are not on the heap.
#include <stdlib.h>
#include <string.h>

static char small[8], *name = "default", *title = "default", *label = "default", *chosen;
static int is_owned;

void reset(void) { free(name); name = 0; } // expect: refuted
void only_small(char *p) { if (p == small) free(p); } // expect: refuted
void not_small(char *p) { if (p != small) free(p); } // expect: proved
void choose(void) { chosen = "x"; }
void forget(void) { free(chosen); chosen = 0; } // expect: refuted
void set_title(char *s) { title = s; }
void capitalise(void) { title[0] = 'D'; } // expect: refuted

void set_label(const char *s) {
    char *copy = strdup(s);
    if (!copy)
        return;
    if (is_owned)
        free(label); // expect: proved
    label = copy, is_owned = 1;
}

int main(int argc, char **argv) { free(argc > 1 ? argv[1] : strdup("x")); } // expect: refuted
