// kbprove: none
// A quote takes three bytes, and there is room for two.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>

char *quoted(const char *text)
{
    size_t length = strlen(text);
    char *copy = malloc(2 * length + 1), *out = copy;
    if (!copy)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            *out++ = '\\';
            *out++ = '\\';
        }
        *out++ = text[i];
    }
    *out = 0;
    return copy;
}
