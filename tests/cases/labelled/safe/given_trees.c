// kbprove: none
// A tree with no axioms is needed to share no node.
// verdict: VALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
#include <stdbool.h>
typedef struct T { int key, height; struct T *left, *right; } T;
static int h(T *t) { return t ? t->height : 0; }
static void fix(T *t) { int a = h(t->left), b = h(t->right); t->height = 1 + (a > b ? a : b); }
T *insert_it(T *root, int k) {
  T **p = &root;
  while (*p) { if (k == (*p)->key) return root; p = k < (*p)->key ? &(*p)->left : &(*p)->right; }
  T *n = calloc(1, sizeof *n); if (n) { n->key = k; *p = n; } return root;
}
void mirror(T *t) { if (!t) return; T *x = t->left; t->left = t->right; t->right = x; mirror(t->left); mirror(t->right); }
T *remove_min(T *t) { if (!t) return NULL; if (!t->left) { T *r = t->right; free(t); return r; } t->left = remove_min(t->left); fix(t); return t; }
void erase(T **root, int k) {
  T **p = root;
  while (*p && (*p)->key != k) p = k < (*p)->key ? &(*p)->left : &(*p)->right;
  T *n = *p; if (!n) return;
  if (!n->left) *p = n->right; else if (!n->right) *p = n->left;
  else { T **s = &n->right; while ((*s)->left) s = &(*s)->left; T *m = *s; *s = m->right; m->left = n->left; m->right = n->right; *p = m; }
  free(n);
}
void destroy_it(T *t) { while (t) { if (t->left) { T *l = t->left; t->left = l->right; l->right = t; t = l; } else { T *r = t->right; free(t); t = r; } } }
T *prune(T *t, int lo) { if (!t) return NULL; t->left = prune(t->left, lo); t->right = prune(t->right, lo); if (!t->left && !t->right && t->key < lo) { free(t); return NULL; } return t; }
T *meld(T *a, T *b) { if (!a) return b; if (!b) return a; if (b->key < a->key) { T *x = a; a = b; b = x; } T *r = meld(a->right, b); a->right = a->left; a->left = r; return a; }
struct t { struct t *l, *r; int k; };
struct t *ins(struct t *t, int k) { if (!t) { t = calloc(1, sizeof *t); if (t) t->k = k; return t; } if (k < t->k) t->l = ins(t->l, k); else if (k > t->k) t->r = ins(t->r, k); return t; }
int has(struct t *t, int k) { while (t && t->k != k) t = k < t->k ? t->l : t->r; return t != NULL; }
int height(struct t *t) { if (!t) return 0; int a = height(t->l), b = height(t->r); return 1 + (a > b ? a : b); }
struct t *del(struct t *t, int k) { if (!t) return NULL; if (k < t->k) t->l = del(t->l, k); else if (k > t->k) t->r = del(t->r, k); else { if (!t->l) { struct t *r = t->r; free(t); return r; } if (!t->r) { struct t *l = t->l; free(t); return l; } struct t *m = t->r; while (m->l) m = m->l; t->k = m->k; t->r = del(t->r, m->k); } return t; }
void destroy(struct t *t) { if (!t) return; destroy(t->l); destroy(t->r); free(t); }
