// kbprove: dll_null
// The callee turns a number into the detached node.
// verdict: not VALID
#include <stdlib.h>
#include <stddef.h>
#include <assert.h>
struct node { struct node *next, *prev; };
#include <stdint.h>
struct h { uintptr_t tag; };
/*@ requires \valid(x) && \valid((struct node *)x->tag); assigns \nothing; */
void check(struct h *x) { struct node *n = (struct node *)x->tag; assert(!n->next || n->next->prev == n); }
/*@ requires \valid(a) && \detached(a) && \valid(x) && \valid((struct node *)x->tag); ensures \detached(a); */
void f(struct node *a, struct h *x) { check(x); }
