// kbprove: none
// `qsort` ends only if its comparer does.
// verdict: not VALID
#include <stdlib.h>
static int cmp(const void*a,const void*b){ for(;;); }
/*@ terminates \true; */ void f(void){ int a[2]={1,2}; qsort(a,2,sizeof *a,cmp); }
