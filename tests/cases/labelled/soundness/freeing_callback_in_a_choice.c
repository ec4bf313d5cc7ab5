// kbprove: none
// Unseen code may call a function that frees, if that is one side of a choice.
// verdict: not VALID
#include <assert.h>
#include <stdlib.h>
static void drop(void*p){ free(p); }
void each(void(*)(void*),void*);
void f(int c){ int*p=malloc(4); if(!p) return; each(c?drop:NULL,p); *p=1; }
