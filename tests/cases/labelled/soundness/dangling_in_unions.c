// kbprove: none --memory-safety
// A pointer in a union dangles like any other, unless another member has taken its place.
#include <stdlib.h>
struct text { int length; };
struct list { long length; };
struct value { int tag; union { struct text *text; long number; }; };
union either { struct text *text; struct list *list; };

/*@ requires \valid(v); */
void member(struct value *v) // never: proved
{
    v->text = malloc(sizeof *v->text);
    free(v->text);
}

union either result(void) // expect: refuted
{
    struct text local;
    return (union either){ .text = &local };
}

/*@ requires \valid(v); */
void overwritten(struct value *v, long number) // expect: proved
{
    struct text local;
    v->text = &local;
    v->number = number;
}

/*@ requires \valid(v); */
void kept_alive(struct value *v) // expect: proved
{
    v->text = malloc(sizeof *v->text);
}

struct pair { struct list *left, *right; };
union shape { struct pair pair; long leaf; };
long size(union shape *s) { return sizeof *s; }
struct pair *on_its_own(void) // never: proved
{
    struct pair *pair = malloc(sizeof *pair);
    if (pair) pair->left = 0;
    return pair;
}
