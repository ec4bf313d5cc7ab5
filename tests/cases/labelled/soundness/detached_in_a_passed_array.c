// kbprove: dll_null
// The detached node may be the second of those that unseen code is handed.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct node { struct node *next, *prev; };
void link_all(struct node *arr, int n);
/*@ requires \detached(a) && \valid(a) && \valid(arr + (0..1)) && a != arr; */
void f(struct node *a, struct node *arr) {
  a->next = a->prev = NULL;
  link_all(arr, 2);
  assert(arr->next != a);
  exit(0);
}
