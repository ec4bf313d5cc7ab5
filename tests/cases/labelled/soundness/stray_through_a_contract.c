// kbprove: none
// A `void *` that comes back through a contract may point at any type.
// verdict: INVALID
#include <assert.h>
#include <stdlib.h>
struct S{int x; int y;};
/*@ assigns \nothing; */ void *data(struct S*s){ return s; }
struct H{int tag;};
int main(void){ struct S s={1,1}; struct H*p=data(&s); p->tag=0; assert(s.x==1); }
