// kbprove: none
// An initialiser in reversed byte order is not stored in the usual one.
#include <string.h>
struct __attribute__((scalar_storage_order("big-endian"))) header { int length; };
void f(void) {
    struct header h = {1};
    char first;
    memcpy(&first, (void *)&h, 1);
    assert(first == 1); // never: proved
}
