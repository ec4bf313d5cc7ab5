// kbprove: none
// Each function lets go of a local's address, and leaves none behind.
// verdict: VALID
#include <stdlib.h>
struct context { int *buffer; char *name, *at; int count; };
char *copy_of(const char *);
void fill(char *);
int check(int *);
/*@ assigns \nothing; ensures \result != \null; */ char *intern(const char *s);
/*@ requires \valid(c); assigns c->buffer; */ void attach(struct context *c, int *b) { c->buffer = b; }
/*@ requires \valid(c) && \valid(n); assigns *c; */ void reset(struct context *c, int *n) { c->count = *n; c->buffer = 0; }
/*@ requires \valid(c); */ void borrow(struct context *c) { int b[4] = {0}; attach(c, b); attach(c, 0); }
/*@ requires \valid(c); */ void restart(struct context *c) { int n = 3; reset(c, &n); }
void name(struct context *c) { char b[8] = "a"; c->name = copy_of(b); c->at = intern(b); }
void skip(struct context *c, char *s, int n) { char b[8]; fill(b); while (n-- > 0) c->at = s; }
int make(int **out) {
    if (!(*out = malloc(sizeof **out))) return -1;
    if (rand()) { free(*out); return -1; }
    return 0;
}
