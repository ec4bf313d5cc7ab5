// kbprove: none
// A node is freed through a link that lies in a block of unknown size.
// verdict: not VALID
#include <stdlib.h>
typedef struct N { int k; struct N *next; } N;
int f(N *h, size_t extra){ if (extra>4096) return 0;
 unsigned s=0;
 for(N *c=h;c;c=c->next){
  if(++s==300){
   N *n=malloc(sizeof *n+extra); if(!n) return 0;
   n->next=c; free(n->next); free(n);
   return c->k; } }
 return 0; }
