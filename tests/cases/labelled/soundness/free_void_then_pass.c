// kbprove: none
// A payload that is freed as void * is handed to unseen code as struct item *.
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
void show(struct item *);
void f(struct node *n)
{
    free(n->data);
    show(n->data);
}
