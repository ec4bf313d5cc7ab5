// kbprove: none
// The block has room for the first field, and not for the struct.
// verdict: not VALID
#include <stdlib.h>
typedef struct N { int k; struct N *next; } N;
void put(N **h, int k) {
  while (*h) {
    if ((*h)->k == k) { N *d = *h; *h = d->next; free(d); }
    else h = &(*h)->next;
  }
  N *n = malloc(sizeof n);
  if (n) { n->k = k; n->next = 0; *h = n; }
}
