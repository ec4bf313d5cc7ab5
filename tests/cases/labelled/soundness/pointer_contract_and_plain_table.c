// kbprove: none
// The table's type has no contract, and the pointer to it has.
// verdict: not VALID
#include <assert.h>
#include <string.h>
/*@ assigns \nothing; ensures \result >= 0; */
typedef int (*measure)(int);
struct ops { measure size; };
static int good(int x) { return 1; }
static int bad(int x) { return -1; }
static int (*const table[])(int) = {good, bad};
static int run(const measure *t, int i) { return t[i](0); }
int main(void) { assert(run(table, 1) >= 0); return 0; }
