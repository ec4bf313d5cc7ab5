// kbprove: none
// A freed block may be left in any element of a parameter, and by a loop.
#include <stdio.h>
#include <stdlib.h>
int fill(char *);

void second(char **out) { char *p = malloc(4); out[1] = p; free(p); } // never: proved
void all(char **out, int n) { char *p = malloc(4); for (int i = 0; i < n; i++) out[i] = p; free(p); } // never: proved
int each_turn(char **out) { while (getchar() != EOF) { char *p = malloc(4); if (!p) return -1; *out = p; free(p); } return 0; } // never: proved
int until_failure(char **out, int n) { for (int i = 0; i < n; i++) { if (!(out[i] = malloc(4))) return -1; if (getchar() == EOF) { free(out[i]); return -1; } } return 0; } // never: refuted
