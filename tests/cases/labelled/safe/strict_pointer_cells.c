// kbprove: none --memory-safety
// No pointer outside the structs is left dangling.
// verdict: VALID
#include <stdlib.h>
int **table;
/*@ requires \valid(out); */ void f(int **out) { *out = malloc(sizeof **out); }
int main(void) {
    if (!(table = malloc(2 * sizeof *table))) return 0;
    table[0] = malloc(sizeof(int));
    table[1] = NULL;
    free(table[0]);
    table[0] = NULL;
    return 0;
}
