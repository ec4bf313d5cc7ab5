// kbprove: none
// A contract is proved for heaps in which nothing dangles, and says nothing of freed memory.
#include <assert.h>
#include <stdlib.h>
struct node { struct node *next; int key; };

/*@ requires \valid(p); assigns p->key; ensures p->next == \null || \valid(p->next); */
void touch(struct node *p) { p->key = 0; }
/*@ requires \valid(p) && \valid(p->next) && p->next != p; */
void dead_field(struct node *p)
{
    free(p->next);
    touch(p);
    assert(p->key == 1); // expect: refuted
}

/*@ ensures \result == \null || \result != p; */
struct node *other_than(struct node *p) { return malloc(sizeof *p); }
/*@ requires \valid(p); */
void dead_argument(struct node *p)
{
    free(p);
    assert(other_than(p) != p); // expect: refuted
}

/*@ requires \valid(p); ensures p->key == 1; */
void reads_freed(struct node *p) { p->key = 1; free(p); } // never: proved

/*@ requires \valid(p); ensures \result == \old(p->key); */
int reads_before(struct node *p) { int key = p->key; free(p); return key; } // expect: proved

/*@ requires \valid(p) && \valid(q) && p != q; ensures q->key == 1; */
void reads_another(struct node *p, struct node *q) { q->key = 1; free(p); } // expect: proved
