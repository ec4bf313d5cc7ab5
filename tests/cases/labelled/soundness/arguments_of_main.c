// kbprove: none --memory-safety
// False refutations: argc and argv are any values, though C says that argc >= 0 and that argv[0 .. argc] are valid.
// vc/entry.rs, begin.
#include <assert.h>
int main(int argc, char **argv)
{
    assert(argc >= 0); // never: refuted
    return argc > 1 ? argv[1][0] : 0; // never: refuted
}
