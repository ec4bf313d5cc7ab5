// kbprove: dll_null
// The detached node may lie in the container of the one that is passed.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct node { struct node *next, *prev; };
struct item { int key; struct node all, lru; };
struct ref { struct node *all; };
#define item_of(p) ((struct item *)((char *)(p) - offsetof(struct item, all)))
/*@ requires \valid(p) && \valid(item_of(p)); assigns \nothing; */
void check(struct node *p) {
  struct item *it = item_of(p);
  assert(!it->lru.next || it->lru.next->prev == &it->lru);
}
/*@ requires \valid(a) && \valid(p) && \valid(item_of(p)) && \detached(a) && p != a; ensures \detached(a); */
void f(struct node *a, struct node *p) {
  check(p);
}
