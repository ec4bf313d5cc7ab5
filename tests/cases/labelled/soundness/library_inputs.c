// kbprove: none --memory-safety
// The library reads only live buffers, and a literal that it copies must fit.
#include <stdlib.h>
#include <string.h>
struct key { long high, low; };
int null(void) { return strncmp((char *)0, "a", 1); } // expect: refuted
int nothing(const char *text) { return strncmp(text, "a", 0); } // expect: proved
int freed(void)
{
    char *bytes = calloc(8, 1);
    if (!bytes) return 0;
    free(bytes);
    return memcmp(bytes, "abcd", 4); // expect: refuted
}
/*@ requires \valid(a) && \valid(b); */
int structs(struct key *a, struct key *b) { return memcmp(a, b, sizeof *a); } // expect: proved
int unchecked(struct key *a) { return memcmp(a, a, sizeof *a); } // expect: refuted
void too_long(void) { char name[4]; strcpy(name, "long"); } // expect: refuted
void fits(void)
{
    char *name = malloc(4);
    if (name) strcpy(name, "abc"); // expect: proved
    free(name);
}
