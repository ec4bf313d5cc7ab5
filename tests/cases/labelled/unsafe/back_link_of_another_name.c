// kbprove: none
// A link that is not known to lead down may lead back.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
typedef struct D { int k; struct D *next,*prv; } D;
void f(D *h){ while(h){ D *n=h->next; if(h->prv) h->prv->next=n; free(h); h=n; } }
