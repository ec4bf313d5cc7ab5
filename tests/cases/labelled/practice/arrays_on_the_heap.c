// kbprove: none --memory-safety
// An array may be empty, may get the address of something freed, and may be marked by its end.
#include <stdlib.h>
int *new_array(unsigned n) { return malloc(n * sizeof(int)); } // expect: proved

struct range { int *begin, *end; };
/*@ requires \valid(r); */
void fill(struct range *r) // expect: proved
{
    int *a = malloc(2 * sizeof *a);
    if (a) r->begin = a, r->end = a + 2;
}
/*@ requires \valid(r); */
void overshoots(struct range *r) // expect: refuted
{
    int *a = malloc(2 * sizeof *a);
    if (a) r->begin = a, r->end = a + 3;
}
int *freed_end(void) // expect: refuted
{
    int *a = malloc(2 * sizeof *a);
    if (!a) return 0;
    free(a);
    return a + 2;
}

void after_a_free(unsigned i)
{
    free(malloc(4));
    int *b = malloc(8 * sizeof *b);
    if (!b) return;
    b[1] = 1; // expect: proved
    b[i % 8] = 1; // expect: proved
    b[8] = 1; // expect: refuted
}
void grows(void)
{
    int *a = malloc(4 * sizeof *a);
    if (!a) return;
    int *b = realloc(a, 8 * sizeof *a);
    if (!b) { free(a); return; }
    b[7] = 1; // expect: proved
    free(b); // expect: proved
}
