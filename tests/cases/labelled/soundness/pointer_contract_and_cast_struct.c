// kbprove: none
// The field with the contract is never stored to by its name.
// verdict: not VALID
#include <assert.h>
#include <string.h>
/*@ assigns \nothing; ensures \result >= 0; */
typedef int (*measure)(int);
struct ops { measure size; };
struct own { int (*size)(int); int more; };
static int bad(int x) { return -1; }
static struct own own = {bad, 0};
int main(void) { assert(((struct ops *)&own)->size(0) >= 0); return 0; }
