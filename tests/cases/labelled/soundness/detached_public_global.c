// kbprove: dll_null
// The detached node may be a global, which unseen code can name.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct node { struct node *next, *prev; };
struct node spare;
struct node *the_spare(void) { return &spare; }
void add_spare(struct node *head);
/*@ requires \detached(a) && \valid(a) && \valid(head) && a != head; */
void f(struct node *a, struct node *head) {
  a->next = a->prev = NULL;
  add_spare(head);
  assert(head->next != a);
  exit(0);
}
