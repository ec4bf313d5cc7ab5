// kbprove: none
// Only the first check answers a result of the library.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>

#define CHECK(c)                                                                                             \
    do {                                                                                                     \
        if (!(c))                                                                                            \
            abort();                                                                                         \
    } while (0)
struct buf {
    int open;
    size_t n;
};
static void add(struct buf *b, size_t len) {
    CHECK(len < 100);
    CHECK(b->open);
    b->n += len;
}
int main(void) {
    struct buf b = {0, 0};
    char s[] = "abc";
    add(&b, strlen(s));
    return 0;
}
