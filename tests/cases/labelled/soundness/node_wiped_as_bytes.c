// kbprove: none
// Bytes that start at a member array may go on over the links.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
typedef struct P { char name[8]; struct P *next; } P;
static void wipe(char *p,size_t n){ memset(p,0,n); }
void f(P **h){ unsigned i=0;
 while(*h && (*h)->next){ P *d=*h; if(++i>4) wipe((char*)d,sizeof *d); *h=d->next; (*h)->name[0]=0; free(d); } }
