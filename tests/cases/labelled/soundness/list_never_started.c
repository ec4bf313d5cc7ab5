// kbprove: none
// `va_start` is missing.
// verdict: not VALID
#include <stdarg.h>
#include <stdio.h>
static void say(const char *format, ...) { va_list list; vprintf(format, list); va_end(list); }
int main(void) { say("%s", "a"); return 0; }
