// kbprove: dll
// Unseen code may find the detached node in a global, and link it in first.
// verdict: not VALID
#include <assert.h>
struct node { struct node *next, *prev; int val; };
struct node *pending;
void flush(struct node *head);
/*@ requires \valid(head) && \valid(n) && \detached(n) && n != head && pending == n; */
void submit(struct node *head, struct node *n) {
    flush(head);
    n->next = head->next; n->prev = head; head->next->prev = n; head->next = n;
}
