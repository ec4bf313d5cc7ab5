// kbprove: none
// Payloads are freed as void * and then read as struct item.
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
int f(struct node *h)
{
    int s = 0;
    for (struct node *n = h; n; n = n->next)
        free(n->data);
    for (struct node *n = h; n; n = n->next)
        s |= ((struct item *)n->data)->x;
    return s;
}
