// kbprove: dll
// `mark` cannot write `n->prev`, so `n` is no member afterwards, and the run goes on.
// verdict: not VALID
#include <assert.h>
#include <stddef.h>
struct node { struct node *next, *prev; int val; };
/*@ requires \valid(n) && \detached(n); assigns n->next; */
void mark(struct node *n);
/*@ requires \valid(n) && \detached(n); ensures \detached(n); */
int g(struct node *n) { n->prev = NULL; mark(n); return n->prev->val; }
