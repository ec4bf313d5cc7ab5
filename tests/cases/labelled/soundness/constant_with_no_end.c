// kbprove: none
// No call puts an end to a constant.
// verdict: not VALID
#include <string.h>
static const char digits[16] = "0123456789abcdef";
int main(void) { char line[] = "a b"; strtok(line, " "); return strchr(digits, 'z') != NULL; }
