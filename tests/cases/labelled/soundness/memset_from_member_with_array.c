// kbprove: none
// The array lies in the member, and is no array of members.
// verdict: not VALID
#include <assert.h>
#include <string.h>
struct name { char letters[8]; };
struct item { struct name name; long count; };
void f(int i) { struct item item = { 0 }; memset(&item.name, 1, ((i & 1) + 1) * sizeof item.name); assert(item.count == 0); }
