// kbprove: none
// Ranges that fit their members, a whole struct that starts with an array, and locals that are only lent.
// verdict: VALID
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
struct tag { char text[4]; int count; };
static void set_name(char *to, const char *from) { strcpy(to, from); }
static void clear(void *p, int count) { memset(p, 0, count); }
static int get(const int *p) { return *p; }
int *last;
int main(void) {
    const int c = 1, table[2] = {1, 2};
    struct tag t;
    struct node *h = build();
    memset(&t, 0, sizeof t);
    clear(&t, sizeof t);
    if (h) { set_name(h->name, "Alex"); h->key = get(&c) + get(table) + strlen(h->name); }
    drop(h);
    return 0;
}
