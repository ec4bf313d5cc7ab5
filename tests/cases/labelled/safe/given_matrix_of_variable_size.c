// kbprove: none
// The indices and the size of a matrix that is a parameter are left to callers.
// verdict: VALID
#include <stdlib.h>
#include <string.h>
int get(int n,int a[n][n],int i,int j){ return a[i][j]; }
#include <stdlib.h>
#include <string.h>
int first(int n,int a[n][n]){ return a[0][0]; }
#include <stdlib.h>
#include <string.h>
int col(int r,int c,int a[r][c],int j){ int s=0; for(int i=0;i<r;i++) s+=a[i][j]; return s; }
int mx(int r,int c,int a[r][c]){ int m=a[0][0]; for(int i=0;i<r;i++) for(int j=0;j<c;j++) if(a[i][j]>m) m=a[i][j]; return m; }
