// kbprove: none
// The result is a view of the struct's bytes, whatever the contract leaves out.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct s {
    int x;
};
/*@ assigns \nothing; ensures \result==(unsigned char*)p; */ unsigned char *bytes(struct s *p)
{
    return (unsigned char *)p;
}
void f(void)
{
    struct s s = { 0 };
    unsigned char *b = bytes(&s);
    *b = 1;
    assert(s.x == 0);
}
