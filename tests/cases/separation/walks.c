// kbprove: shapes
// Loops with no written invariant.
#include <stdlib.h>

struct node { struct node *next, *left, *right; int key; };

//@ requires list(l);
void dispose(struct node *l)
{
    struct node *next = NULL;
    while (l) {
        next = l->next;
        free(l);
        l = next;
    }
}

/*@ requires list(l);
    ensures list(\result); */
struct node *reverse(struct node *l)
{
    struct node *done = NULL;
    while (l) {
        struct node *next = l->next;
        l->next = done;
        done = l;
        l = next;
    }
    return done;
}

//@ requires \read(list(l));
struct node *before(struct node *l, int key)
{
    struct node *last = NULL;
    for (struct node *p = l; p && p->key != key; p = p->next)
        last = p;
    return last;
}

//@ requires \read(tree(t));
int find(struct node *t, int key)
{
    while (t && t->key != key)
        t = key < t->key ? t->left : t->right;
    return t != NULL;
}

/*@ requires emp;
    ensures list(\result); */
struct node *build(int count)
{
    struct node *l = NULL;
    while (count-- > 0) {
        struct node *n = malloc(sizeof *n);
        if (!n)
            break;
        n->next = l;
        l = n;
    }
    return l;
}

/*@ requires list(l);
    ensures list(\result); */
struct node *skip(struct node *l, int count)
{
    while (l && count-- > 0)
        l = l->next;
    return l; // expect: refuted
}

//@ requires \read(list(l));
void clear(struct node *l)
{
    for (; l; l = l->next)
        l->key = 0; // expect: refuted
}

//@ requires \read(list(l));
void stride(struct node *l)
{
    while (l)
        l = l->next->next; // expect: refuted
}
