// kbprove: list_head
// The callee comes to the detached member by way of its container.
// verdict: not VALID
#include <stddef.h>
#include <assert.h>
struct list_head { struct list_head *next, *prev; };
struct item { int key; struct list_head all, lru; };
#define item_of(p) ((struct item *)((char *)(p) - offsetof(struct item, all)))
/*@ requires \valid(item_of(p)); assigns \nothing; */
void check(struct list_head *p) { assert(item_of(p)->lru.next != NULL); }
/*@ requires \valid(it) && \detached(a) && a == &it->lru; ensures \detached(a); */
void f(struct item *it, struct list_head *a) { a->next = NULL; check(&it->all); }
