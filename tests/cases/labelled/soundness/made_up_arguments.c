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

#define MARK(p) ((struct node *)((unsigned long)(p) | 1))
/*@ requires \valid(p); assigns \nothing; ensures \result == 0; */
int next_is_marked(struct node *p) { return (unsigned long)p->next & 1; }
/*@ assigns \nothing; ensures \result == 0; */
int is_marked(struct node *p) { return (unsigned long)p & 1; }
void in_a_field(struct node *p)
{
    p->next = MARK(p->next);
    assert(!next_is_marked(p)); // expect: refuted
}
void from_a_loop(struct node *p, int turns)
{
    while (turns-- > 0) p = MARK(p);
    assert(!is_marked(p)); // expect: refuted
}

struct span { int *begin, *end; };
/*@ requires \valid(s); assigns \nothing; ensures s->end == \null || \valid(s->end); */
void look_at_end(struct span *s) {}
void end_in_a_field(void)
{
    int a[2];
    struct span s = { a, a + 2 };
    look_at_end(&s);
    //@ assert \valid(s.end); // never: proved
}
