// kbprove: none
// What `strcmp` computes is no news from the environment.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
#define CHECK(c) do { if (!(c)) abort(); } while (0)
int main(void) { char b[8]; strcpy(b, "ab"); CHECK(strcmp(b, "abc") == 0); CHECK(strlen(b) == 3); return 0; }
