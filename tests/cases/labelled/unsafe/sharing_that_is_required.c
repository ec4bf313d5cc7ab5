// kbprove: none
// No need can contradict the `requires`.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
typedef struct N { int k; struct N *next; } N;
/*@ requires \valid(a) && a->next == b && b != \null; */
void f(N *a, N *b){ while(a){N *t=a->next; free(a); a=t;} b->k=0; }
