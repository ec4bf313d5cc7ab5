// kbprove: none
// The result is a member array, whatever the contract leaves out.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct s {
    char buf[8];
    int x;
};
/*@ assigns \nothing; ensures \result==&p->buf[0]; */ char *get(struct s *p) { return p->buf; }
void f(void)
{
    struct s s = { 0 };
    char *b = get(&s);
    b[8] = 1;
    assert(s.x == 0);
}
