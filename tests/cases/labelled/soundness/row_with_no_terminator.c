// kbprove: none
// A string must end in its row.
// verdict: not VALID
#include <string.h>
int main(void) { char m[2][2] = {{1,2},{3,0}}; return strlen(m[0]); }
