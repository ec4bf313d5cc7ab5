// kbprove: ring.ax --memory-safety -I include -D LIMIT=3
#include <assert.h>
#include <node.h>

static void check(struct node *n)
{
    struct node *back = n->next->prev;
    assert(back == n);
}

/*@ requires \valid(n) && key > 0;
    assigns n->key;
    ensures n->key == key; */
void set(struct node *n, int key)
{
    n->key = key;
}

void count(struct node *n)
{
    check(n);
    /*@ loop invariant i >= 0; */
    for (int i = 0; i < LIMIT; i++)
        set(n, i);
}
