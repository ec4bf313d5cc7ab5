// kbprove: none
// A callee's proof takes each pointer to be NULL or at an object, so it says nothing of a tagged one or an array's end.
#include <assert.h>
struct node { struct node *next; };
/*@ assigns \nothing; ensures \result == p; */
struct node *untag(struct node *p) { return (struct node *)((unsigned long)p & ~1ul); }
void tagged(void)
{
    struct node node = { 0 }, *marked = (struct node *)((unsigned long)&node | 1);
    assert(untag(&node) == &node); // expect: proved
    assert(untag(marked) == marked); // never: proved
}

/*@ assigns \nothing; ensures p != \null ==> \valid(p); */
void look(int *p) {}
void past_the_end(void)
{
    int a[2];
    look(a + 2);
    //@ assert \valid(a + 2); // never: proved
}
