// kbprove: none
// The count only happens to be that of two rows.
// verdict: not VALID
#include <string.h>
int main(void) { char names[4][8], name[16] = "a"; memcpy(names[0], name, sizeof name); }
