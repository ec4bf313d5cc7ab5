// kbprove: none
// A program gets its own name.
// verdict: VALID
#include <stdio.h>
int main(int argc, char **argv) { if (argc != 2) { fprintf(stderr, "usage: %s FILE\n", argv[0]); return 2; } puts(argv[1]); }
