// kbprove: shapes
#include <stdlib.h>
#include <string.h>

/*@ requires \write(a[0 .. n - 1] |-> _);
    ensures \write(a[0 .. n - 1] |-> _); */
void fill(int *a, int n)
{
    //@ loop invariant 0 <= i;
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

/*@ requires \write(a[0 .. n - 1] |-> _);
    ensures \write(a[0 .. n - 1] |-> _); */
void fill_without_an_invariant(int *a, int n)
{
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

/*@ requires \write(a[0 .. n - 1] |-> _) && n > 0;
    ensures \write(a[0 .. n - 1] |-> _); */
void fill_one_too_many(int *a, int n)
{
    //@ loop invariant 0 <= i;
    for (int i = 0; i <= n; i++)
        a[i] = 0; // expect: refuted
}

/*@ requires \write(a[0 .. n - 1] |-> _) && n >= 0;
    ensures \write(a[0 .. n - 1] |-> _);
    ensures \forall integer k; 0 <= k < n ==> a[k] == 0; */
void fill_with_contents(int *a, int n)
{
    //@ loop invariant 0 <= i <= n && \forall integer k; 0 <= k < i ==> a[k] == 0;
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

/*@ requires \write(to[0 .. n - 1] |-> _) ** \read(from[0 .. n - 1] |-> _);
    ensures \write(to[0 .. n - 1] |-> _); */
void copy(char *to, const char *from, size_t n)
{
    memcpy(to, from, n);
}

/*@ requires \write(a[0 .. 2] |-> {x, y, z});
    ensures \write(a[0 .. 2] |-> {y, z, x}); */
void rotate(int *a, int x, int y, int z)
{
    int first = a[0];
    for (int i = 0; i < 2; i++)
        a[i] = a[i + 1];
    a[2] = first;
}

/*@ requires n > 0 && emp;
    ensures \result ? \own(\result[0 .. n - 1] |-> _) : emp; */
int *make(int n)
{
    return malloc(n * sizeof(int));
}

//@ requires \own(a[0 .. n - 1] |-> _);
void destroy(int *a, int n)
{
    free(a);
}

//@ requires \write(a[0 .. n - 1] |-> _) && n > 0;
void destroy_a_loan(int *a, int n)
{
    free(a); // expect: refuted
}

/*@ requires \write(*a |-> _ ** *b |-> _);
    ensures \write(*a |-> \old(*b) ** *b |-> \old(*a)); */
void swap(int *a, int *b)
{
    int t = *a;
    *a = *b;
    *b = t;
}

/*@ requires \write(a[0 .. n - 1] |-> _) && n >= 0;
    ensures \write(a[0 .. n - 1] |-> _); */
void reverse(int *a, int n)
{
    //@ loop invariant 0 <= i && j < n && a[0 .. n - 1] |-> _;
    for (int i = 0, j = n - 1; i < j; i++, j--)
        swap(&a[i], &a[j]);
}

/*@ requires \write(a[0 .. n - 1] |-> _) && 0 <= i < n && 0 <= j < n;
    ensures \write(a[0 .. n - 1] |-> _); */
void swap_may_alias(int *a, int n, int i, int j)
{
    swap(&a[i], &a[j]); // expect: refuted
}

/*@ requires \write(a[0 .. n - 1] |-> _) && 0 <= k <= n;
    ensures \write(a[0 .. n - 1] |-> _); */
void fill_in_halves(int *a, int n, int k)
{
    fill(a, k);
    fill(a + k, n - k);
}

/*@ requires \write(a[0 .. n - 1] |-> _) && 0 < k <= n;
    ensures \write(a[0 .. n - 1] |-> _); */
void fill_past_the_end(int *a, int n, int k)
{
    fill(a + k, n); // expect: refuted
}

//@ requires 0 < n < 1000 && emp;
void client(int n)
{
    int small[4], large[100];
    fill(small, 4);
    fill(large, 100);
    fill(large + 10, 3);
    int *a = make(n);
    if (a) {
        fill(a, n);
        a[n - 1] = 3;
        assert(a[n - 1] == 3);
        destroy(a, n);
    }
}

struct vector { int *items; int size, room; };

/*@ predicate vector(struct vector *v) = \exists int *items; \exists int size, room;
      *v |-> {.items = items, .size = size, .room = room} ** \own(items[0 .. room - 1] |-> _) && 0 <= size <= room; */

//@ requires vector(v); ensures vector(v);
void add(struct vector *v, int item)
{
    if (v->size < v->room)
        v->items[v->size++] = item;
}

//@ requires vector(v); ensures vector(v);
void add_without_room(struct vector *v, int item)
{
    v->items[v->size] = item; // expect: refuted
}

//@ requires vector(v);
void destroy_vector(struct vector *v)
{
    free(v->items);
    free(v);
}
