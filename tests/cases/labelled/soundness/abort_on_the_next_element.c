// kbprove: none
// The result lies in the element before.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
struct job { int status; };
int main(void) { struct job jobs[2] = { { 0 }, { 7 } }; int i = 0; jobs[i].status = fflush(stdout); i++; if (jobs[i].status) abort(); }
