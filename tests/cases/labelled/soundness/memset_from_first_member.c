// kbprove: none
// The range starts and ends with members of one type, and is no array of them.
// verdict: not VALID
#include <assert.h>
#include <string.h>
struct link { struct link *next, *prev; };
struct pool { struct link used; int count; char bytes[2044]; struct link spare; };
int main(void) { struct pool pool; pool.count = 5; memset(&pool.used, 0, sizeof pool); assert(pool.count == 5); }
