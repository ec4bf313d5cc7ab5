// kbprove: none
// A stream may write the memory that it was opened on.
#include <stdio.h>
void f(void) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) return;
    length = 0;
    fputs("ab", stream);
    fflush(stream);
    assert(length == 0); // never: proved
}
