// kbprove: dll_null
// A global may lead unseen code to the detached node.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct node { struct node *next, *prev; };
struct node **slot;
struct node **the(void) { return slot; }
void put(struct node *head);
/*@ requires \valid(a) && \valid(head) && \detached(a) && head != a; */
void f(struct node *a, struct node *head) {
  a->next = a->prev = NULL;
  put(head);
  assert(head->next != a);
  exit(0);
}
