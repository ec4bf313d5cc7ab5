// kbprove: none
// What is stored by index, or by way of a call through a pointer, meets the contract.
// verdict: VALID
#include <assert.h>
/*@ assigns \nothing; ensures \result >= 0; */
int (*table[2])(void);
static int good(void) { return 1; }
void set(int (*f)(void)) { table[0] = f; }
static void (*const setter)(int (*)(void)) = set;
int main(void) { setter(good); assert(table[0]() >= 0); }
