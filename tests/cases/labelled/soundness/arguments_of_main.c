// kbprove: none --memory-safety
// `argc` and `argv` are as C promises.
#include <assert.h>
int main(int argc, char **argv)
{
    assert(argc >= 0); // never: refuted
    return argc > 1 ? argv[1][0] : 0; // never: refuted
}
