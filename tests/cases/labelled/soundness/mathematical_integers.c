// kbprove: none
// An `integer` does not stop at 64 bits, and the argument of a predicate does not wrap.
#include <limits.h>
void wide_guard(unsigned long n)
{
    //@ assert \forall integer i; 0 <= i <= n ==> i <= LONG_MAX; // never: proved
}
void no_guard(void)
{
    //@ assert \forall integer i; i <= LONG_MAX; // never: proved
}
void far_witness(void)
{
    //@ assert !(\exists integer i; 0 < i < 4 * LONG_MAX && i > ULONG_MAX); // never: proved
}
/*@ requires \forall integer i; 0 <= i < n ==> a[i] == 0; */
void guarded(int *a, unsigned long n)
{
    //@ assert n > 2 ==> a[2] == 0; // expect: proved
    //@ assert \forall integer i, j; 0 <= i < j < n ==> j > 0; // expect: proved
}
/*@ requires \forall integer i; i >= 0 ==> a[i] == 0; */
void assumed(int *a)
{
    //@ assert a[2] == 0; // expect: proved
}

/*@ requires \exists integer k; *p |-> _ && k > LONG_MAX; ensures *p |-> _; */
void spatial_witness(int *p)
{
    //@ assert \false; // never: proved
}
/*@ requires \exists integer k; *p |-> k && k > 0; ensures *p |-> _; */
void held_in_a_cell(int *p)
{
    //@ assert *p > 0; // expect: proved
}

/*@ predicate below(int *p, int limit) = *p |-> _ && limit < 0; */
/*@ requires *p |-> _ && n == INT_MAX; ensures below(p, n + 1); */
void wraps(int *p, int n) {} // never: proved

struct node { struct node *next; };
/*@ predicate length(struct node *p, integer n) = p == \null ? emp && n == 0 : *p |-> _ ** length(p->next, n - 1); */
/*@ requires length(p, n) ** *q |-> _; ensures length(\result, n + 1); */
struct node *push(struct node *p, struct node *q, int n) { q->next = p; return q; } // expect: proved
