// kbprove: none
// The comparer calls `exit`.
// verdict: not VALID
#include <stdlib.h>
static int cmp(const void*a,const void*b){ exit(1); }
/*@ exits \false; */ void f(void){ int a[2]={1,2}; qsort(a,2,sizeof *a,cmp); }
