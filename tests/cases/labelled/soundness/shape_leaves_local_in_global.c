// kbprove: none
// Shapes settle all else in this entry.
// verdict: not VALID
#include <stdlib.h>
#include <string.h>
struct node { struct node *next; char name[8]; int key; };
int __VERIFIER_nondet_int(void);
static struct node *build(void) {
    struct node *head = NULL, *n;
    while (__VERIFIER_nondet_int() && (n = calloc(1, sizeof *n))) { n->next = head; head = n; }
    return head;
}
static void drop(struct node *head) {
    while (head) { struct node *next = head->next; free(head); head = next; }
}
int *last;
void f(void) { int x = 1; struct node *h = build(); last = &x; drop(h); }
