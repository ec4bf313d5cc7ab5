// kbprove: none
// The copy stays in the node, but not in its member.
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
static void set_name(char *to, const char *from) { strcpy(to, from); }
int main(void) { struct node *h = build(); if (h) set_name(h->name, "Alexandria"); drop(h); return 0; }
