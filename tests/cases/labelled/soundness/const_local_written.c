// kbprove: none
// The object is constant, whatever the pointer says.
// verdict: not VALID
#include <assert.h>
#include <stdlib.h>
#include <string.h>
/*@ requires \valid(p); assigns *p; */
void set(int *p) { *p = 1; }
int main(void) {
    const int c = 0;
    set((int *)&c);
}
