// kbprove: none
// Unseen code need not end a string that the run has left without an end.
#include <stdio.h>
#include <string.h>

struct user { char name[8]; int id; };
void trace(void);

void once(struct user *u, const char *v) {
    strncpy(u->name, v, 8);
    trace();
    puts(u->name); // expect: refuted
}

void often(struct user *u, const char *v, int n) {
    strncpy(u->name, v, 8);
    while (n-- > 0)
        trace();
    puts(u->name); // expect: refuted
}

void mended(struct user *u, const char *v) {
    strncpy(u->name, v, 8);
    trace();
    u->name[7] = 0;
    trace();
    puts(u->name); // expect: proved
}
