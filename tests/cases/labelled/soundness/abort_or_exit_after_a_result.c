// kbprove: none
// Whether `die` answers the result cannot be told from the code, so it is not blamed.
// verdict: UNKNOWN
#include <stdio.h>
#include <stdlib.h>
int is_debugging;
static void die(void) { if (is_debugging) abort(); exit(1); }
void f(void) { if (getchar() == EOF) die(); }
