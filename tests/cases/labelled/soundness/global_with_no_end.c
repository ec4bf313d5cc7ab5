// kbprove: none
// An initialiser fills the array, so it is no blank buffer.
// verdict: not VALID
#include <string.h>
static char letters[4] = "abcd";
int main(void) { char line[] = "a b"; strtok(line, " "); return strlen(letters); }
