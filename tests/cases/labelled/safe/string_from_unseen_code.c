// kbprove: none
// Unseen code leaves a string ended.
// verdict: VALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
#include <stdarg.h>
typedef struct N { int k; struct N *next; } N;
char *get(void); int *tab(void);
int f(void){ char *s=get(); if(!s) return 0; int n=0; while(s[n]) n++; return n; }
