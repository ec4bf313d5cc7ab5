// kbprove: none
// A list with no axioms is needed to share no node.
// verdict: VALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
#include <stdbool.h>
typedef struct Node { int data; struct Node *next; } Node;
typedef struct { Node *head; size_t size; } List;
bool append(List *l, int v) {
  Node *n = malloc(sizeof *n);
  if (!n) return false;
  n->data = v; n->next = NULL;
  if (!l->head) l->head = n;
  else { Node *c = l->head; while (c->next) c = c->next; c->next = n; }
  l->size++; return true;
}
bool remove_value(List *l, int v) {
  Node *prev = NULL, *cur = l->head;
  while (cur && cur->data != v) { prev = cur; cur = cur->next; }
  if (!cur) return false;
  if (prev) prev->next = cur->next; else l->head = cur->next;
  free(cur); l->size--; return true;
}
void sorted_insert(Node **head, Node *n) {
  while (*head && (*head)->data < n->data) head = &(*head)->next;
  n->next = *head; *head = n;
}
void insertion_sort(List *l) {
  Node *sorted = NULL, *c = l->head;
  while (c) { Node *next = c->next; sorted_insert(&sorted, c); c = next; }
  l->head = sorted;
}
void remove_all(List *l, int v) {
  Node *prev = NULL, *cur = l->head;
  while (cur) { Node *next = cur->next;
    if (cur->data == v) { if (prev) prev->next = next; else l->head = next; free(cur); l->size--; }
    else prev = cur;
    cur = next; }
}
Node *middle(Node *h) { Node *s = h, *f = h; while (f && f->next) { s = s->next; f = f->next->next; } return s; }
void remove_dups(Node *h) {
  for (Node *a = h; a; a = a->next)
    for (Node *b = a; b->next;) { if (b->next->data == a->data) { Node *d = b->next; b->next = d->next; free(d); } else b = b->next; }
}
Node *from_array(const int *a, size_t n) {
  Node *h = NULL;
  for (size_t i = n; i-- > 0;) { Node *x = malloc(sizeof *x); if (!x) { while (h) { Node *t = h->next; free(h); h = t; } return NULL; } x->data = a[i]; x->next = h; h = x; }
  return h;
}
void print(const List *l) { for (Node *c = l->head; c; c = c->next) printf("%d ", c->data); puts(""); }
Node *swap_pairs(Node *h) { if (!h || !h->next) return h; Node *s = h->next; h->next = swap_pairs(s->next); s->next = h; return s; }
int pop_back(List *l) { if (!l->head) return -1; Node **p = &l->head; while ((*p)->next) p = &(*p)->next; int v = (*p)->data; free(*p); *p = NULL; return v; }
struct n { struct n *next; int k; };
struct n *rev(struct n *h) { struct n *r = NULL; while (h) { struct n *n = h->next; h->next = r; r = h; h = n; } return r; }
struct n *merge(struct n *a, struct n *b) { struct n d, *t = &d; while (a && b) { if (a->k <= b->k) { t->next = a; a = a->next; } else { t->next = b; b = b->next; } t = t->next; } t->next = a ? a : b; return d.next; }
void rmall(struct n **h, int k) { while (*h) { if ((*h)->k == k) { struct n *d = *h; *h = d->next; free(d); } else h = &(*h)->next; } }
struct n *copy(const struct n *h) { struct n *r = NULL, **t = &r; for (; h; h = h->next) { struct n *n = malloc(sizeof *n); if (!n) break; n->k = h->k; n->next = NULL; *t = n; t = &n->next; } return r; }
void dedup(struct n *h) { while (h && h->next) { if (h->k == h->next->k) { struct n *d = h->next; h->next = d->next; free(d); } else h = h->next; } }
struct person { char name[32]; int age; struct person *next; };
struct person *load(FILE *f) {
  struct person *head = NULL; char line[64];
  while (fgets(line, sizeof line, f)) {
    struct person *p = calloc(1, sizeof *p);
    if (!p) break;
    strncpy(p->name, line, sizeof p->name - 1);
    p->next = head; head = p;
  }
  return head;
}
