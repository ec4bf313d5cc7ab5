// kbprove: none
// A payload that is freed as void * is returned as struct item *.
// verdict: not VALID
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
struct item *f(struct node *n)
{
    free(n->data);
    return n->data;
}
