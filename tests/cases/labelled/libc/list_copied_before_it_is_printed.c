// kbprove: none
// verdict: VALID
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

static int format(const char *text, ...)
{
    va_list list, copy;
    va_start(list, text);
    va_copy(copy, list);
    int length = vsnprintf(NULL, 0, text, copy);
    va_end(copy);
    char result[64];
    vsnprintf(result, sizeof result, text, list);
    va_end(list);
    return length;
}

void greet(void) { format("%s %d %f", "a", 1, 2.0); }
