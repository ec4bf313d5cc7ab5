// kbprove: none
// The block is freed through a void * that is equal to a, and a->x is read.
// verdict: INVALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct item {
    int x;
};
struct node {
    struct node *next;
    void *data;
};
int f(struct node *h, struct node *o)
{
    struct item *a = h->data;
    if (!a->x)
        return 0;
    if (h == o)
        free(o->data);
    return a->x;
}
