// kbprove: none
// A pointer to the link before leads back into the list.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
typedef struct N { int k; struct N *next; } N;
typedef struct D { int k; struct D *next,**pprev; } D;
void f(D *h){ while(h){ D *n=h->next; *h->pprev=n; free(h); h=n; } }
