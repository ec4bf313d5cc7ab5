// kbprove: none
// The buffer is freed after its last token.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void print(char *b) { for (char *t = strtok(b, " "); t; t = strtok(NULL, " ")) puts(t); free(b); }
void again(char *b) { char *rest; for (char *t = strtok_r(b, " ", &rest); t; t = strtok_r(NULL, " ", &rest)) puts(t); free(b); }
