// kbprove: none
// The output of `vsnprintf` may not overlap what it prints.
// verdict: not VALID
#include <stdarg.h>
#include <stdio.h>
static void put(char *out, size_t size, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vsnprintf(out, size, format, list);
    va_end(list);
}
int main(void) { char text[8] = "ab"; put(text, 8, "x%s", text); }
