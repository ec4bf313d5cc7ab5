// kbprove: none.ax
// What each part of ACSL means.
#include <limits.h>
#include <stddef.h>

#define POSITIVE(x) ((x) > 0)
struct cell { struct cell *next; int key; unsigned flags : 3; int data[4]; };
int counter;

void integers_never_overflow(int a, unsigned b, long c)
{
    //@ assert a + 1 > a; // expect: proved
    //@ assert b - 1 < b && b >= 0 && -1 < b; // expect: proved
    //@ assert c * 2 - c == c; // expect: proved
    //@ assert (unsigned char)256 == 0; // expect: proved
    //@ assert a + 1 <= INT_MAX; // expect: refuted
}

void connectives(int a, int b, int c)
{
    //@ assert a < b < c ==> a + 2 <= c; // expect: proved
    //@ assert a == 1 ==> b == 2 ==> a + b == 3; // expect: proved
    //@ assert a != 0 <==> !(a == 0); // expect: proved
    //@ assert a > 0 ^^ a <= 0; // expect: proved
    //@ assert named: \let d = a - b; d + b == a; // expect: proved
    //@ assert (a > 0 ? a : -a) >= 0 && POSITIVE(1) && \true; // expect: proved
    //@ assert a ≤ b ∨ a ≥ b; // expect: proved
    //@ assert a < b ==> b < c; // expect: refuted
}

/*@ requires x < 100;
  @ ensures \result == x + 1;
  @*/
int parameters_keep_their_first_values(int x) // expect: proved
{
    x++;
    //@ assert x == \at(x, Pre) + 1; // expect: proved
    return x;
}

//@ requires \valid(p) && p->key < 10;
//@ assigns p->key;
//@ ensures p->key == \old(p->key) + 1;
void raise_key(struct cell *p);

void raise_key(struct cell *other_name) // expect: proved
{
    other_name->key++;
}

void count(void) // expect: refuted
{
    counter = 1;
}

/*@ assigns \nothing; */
void count(void);

/*@ requires \valid(a) && \valid(b) && \separated(a, b);
    ensures *a == 1; */
void separated(int *a, int *b) // expect: proved
{
    *a = 1;
    *b = 2;
}

/*@ requires \valid(a) && \valid(b);
    ensures *a == 1; */
void not_separated(int *a, int *b) // expect: refuted
{
    *a = 1;
    *b = 2;
}

/*@ behavior negative: assumes x < 0; ensures \result == -1;
    behavior other: assumes x >= 0; ensures \result == 1; */
int sign(int x) // expect: proved
{
    return x < 0 ? -1 : 1;
}

/*@ predicate is_last(struct cell *p) = \valid(p) && p->next == \null;
    logic integer twice(integer n) = 2 * n; */

/*@ requires is_last(p);
    ensures \result == NULL && twice(p->key) == p->key + p->key; */
struct cell *follow(struct cell *p) // expect: proved
{
    return p->next;
}

/*@ requires \valid(p) && \valid(p->next) && \forall struct cell *c; c->key > 0; */
void all_cells(struct cell *p)
{
    //@ assert p->next->key > 0; // expect: proved
    //@ assert p->next->key > 1; // expect: refuted
}

/*@ requires \valid(p);
    assigns p->data[0 .. 1];
    ensures \forall integer i; 0 <= i < 2 ==> p->data[i] == 0; */
void clear_two(struct cell *p) // expect: proved
{
    p->data[0] = p->data[1] = 0;
}

/*@ requires \valid(p);
    assigns p->data[0 .. 1]; */
void clear_too_much(struct cell *p) // expect: refuted
{
    p->data[2] = 0;
}

void loops(int n)
{
    int i = 0, j = 0;
    //@ loop invariant i == j && 0 <= i;
    while (i < n) // expect: proved
        i++, j++;
    //@ loop invariant 0 <= k <= 10;
    for (int k = 0; k < 10; k++) // expect: proved
        ;
    //@ loop invariant j == \at(j, LoopEntry);
    do // expect: proved
        i--;
    while (i > 0);
}

void ghost_variables(int x)
{
    //@ ghost int before = x;
    x = 3;
    if (x == 3)
        //@ assert before == \at(x, Pre); // expect: proved
        x = 4;
    //@ assert x == 4; // expect: proved
    //@ assert before == x; // expect: refuted
}

#define CHECKED(x) do { /*@ assert x != 0; */ } while (0)

void in_a_macro(int x)
{
    CHECKED(1); // expect: proved
    CHECKED(x); // expect: refuted
}

void unsupported(struct cell *p, int x)
{
    /*@{*/ /*@null@*/ /*@ Prose is no annotation. */
    //@ assert x == x; // expect: proved
    //@ assert \initialized(p); // expect: unknown
}

/*@ requires (integer)n + 1 > 1; ensures \result > 0; */
int cast_to_integer(int n) { return n; } // expect: proved

struct extent { int from, to; };
/*@ requires \valid(p); ensures p != \null && *p == \old(*p); */
void equal_structs(struct extent *p) { p->to = 0; } // never: proved

/*@ ensures valid_read_string(text); */
void string_predicate(char *text) {} // expect: unknown

struct label { char text[4]; };
/*@ requires \valid(a) && \valid(b); ensures a->text == b->text; */
void equal_arrays(struct label *a, struct label *b) { *a = *b; } // expect: unknown

/*@ ensures (real)\result >= 0.0 || strlen(text) > 0; */
int real_number(char *text) { return 1; } // expect: unknown
