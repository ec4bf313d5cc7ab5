// kbprove: none
// The function has no model, but its prototype rules NULL out.
// verdict: not VALID
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

int main(void) { return strcasestr(getenv("NOPE_X"), "x") != 0; }
