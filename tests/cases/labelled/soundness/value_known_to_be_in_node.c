// kbprove: dll
// Each finds that the pointer leads into the node, frees the node, and reads through the pointer.
// verdict: not VALID
#include <stdint.h>
#include <stdlib.h>
struct node { struct node *next, *prev; char buf[16]; };
#define UNLINK(n) ((n)->prev->next = (n)->next, (n)->next->prev = (n)->prev)
int by_range(struct node *n, char *p) { if (p < n->buf || p >= n->buf + 16) return 0; UNLINK(n); free(n); return *p; }
int by_number(struct node *n, char *p) { if ((uintptr_t)p != (uintptr_t)n->buf) return 0; UNLINK(n); free(n); return *p; }
