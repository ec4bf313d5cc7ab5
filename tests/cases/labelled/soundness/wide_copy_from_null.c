// kbprove: none
// The source is read.
// verdict: not VALID
#include <wchar.h>
int main(void) { wchar_t target[4], *source = NULL; wcsncpy(target, source, 4); return 0; }
