// kbprove: none
// The terminator is sorted to the front.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }
int main(void) { char text[4] = "cab"; qsort(text, sizeof text, 1, compare); return puts(text + 1); }
