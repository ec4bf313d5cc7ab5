// kbprove: none
// The real code goes on even where ghost code would not.
#include <assert.h>
struct node { struct node *next; };

void endless(int x)
{
    //@ ghost while (1) {}
    assert(x == 0); // never: proved
}
void waits(int x)
{
    //@ ghost while (x != 0) {}
    assert(x == 0); // never: proved
}
void by_goto(int x)
{
    //@ ghost again: if (x != 0) goto again;
    assert(x == 0); // never: proved
}
/*@ ghost int spin(int x) { return x ? spin(x) : 0; } */
void recursion(int x)
{
    //@ ghost spin(x);
    assert(x == 0); // never: proved
}
static struct node *next_of(struct node *p) { return p->next; }
void real_callee(struct node *p)
{
    //@ ghost struct node *next = next_of(p);
    assert(p != 0); // never: proved
}

void counted(int n)
{
    //@ ghost int i = 0;
    //@ ghost while (i < n) i++;
    //@ assert i >= n; // expect: proved
}
void unrolled(int x)
{
    //@ ghost int sum = 0;
    //@ ghost for (int i = 0; i < 4; i++) sum += i;
    //@ assert sum == 6; // expect: proved
    assert(x == 0); // expect: refuted
}
void walk(struct node *p, int x)
{
    int same = x;
    //@ ghost for (struct node *q = p; q; q = q->next) {}
    assert(same == x); // expect: proved
}
