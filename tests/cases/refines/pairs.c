// Each `// refines:` line gives axioms, an implementation, a specification and the verdict. They are model-labelled.
#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
int counter;

// Results.
int any(int a) { return __VERIFIER_nondet_int(); }
int same(int a) { return a; }
int successor(int a) { return a < 100 ? a + 1 : a; }
int near(int a) { return a < 100 && a > -100 ? a + getInt(0, 2) : any(a); }
int digit(int a) { return getInt(0, 9); }
int bit(int a) { if (*) return 1; return 0; }
// refines: none same same valid
// refines: none same any valid
// refines: none any same invalid
// refines: none any any valid
// refines: none successor near valid
// refines: none near successor invalid
// refines: none bit digit valid
// refines: none digit bit invalid

// A failed assert in the specification permits anything, and a false assume permits nothing.
int asserts_positive(int a) { assert(a > 0); return a; }
int assumes_positive(int a) { assume(a > 0); return a; }
int clamps(int a) { return a > 0 ? a : 7; }
// refines: none clamps asserts_positive valid
// refines: none clamps assumes_positive invalid
// refines: none assumes_positive same valid
// refines: none asserts_positive same invalid
// refines: none asserts_positive asserts_positive valid

// Heaps, which the axioms may make equal.
void mark(struct node *n, struct node *m) { n->key = 1; }
void mark_round(struct node *n, struct node *m) { n->next->prev->key = 1; }
void mark_next(struct node *n, struct node *m) { n->next->key = 1; }
void mark_either(struct node *n, struct node *m) { if (*) n = n->next; n->key = 1; }
void mark_and_count(struct node *n, struct node *m) { n->key = 1; counter = 1; }
void both(struct node *n, struct node *m) { n->key = 1; m->key = 2; }
void both_swapped(struct node *n, struct node *m) { m->key = 2; n->key = 1; }
void scribble(struct node *n, struct node *m) { havoc(n->key); }
void restores(struct node *n, struct node *m) { if (m) { int key = m->key; m->key = 9; m->key = key; } n->key = 1; }
// refines: dll mark_round mark valid
// refines: none mark_round mark invalid
// refines: dll mark_next mark invalid
// refines: dll mark_next mark_either valid
// refines: dll mark_either mark_next invalid
// refines: dll mark_and_count mark invalid
// refines: dll mark mark_and_count invalid
// refines: dll both both_swapped invalid
// refines: dll mark scribble valid
// refines: dll scribble mark invalid
// refines: dll restores mark valid

// Loops in the specification.
struct node *walk(struct node *n) { while (*) n = n->next; return n; }
struct node *stay(struct node *n) { return n; }
struct node *fifth(struct node *n) { return n->next->next->next->next->next; }
struct node *back(struct node *n) { return n->prev; }
// refines: dll stay walk valid
// refines: dll fifth walk valid
// refines: none back walk invalid
// refines: dll fifth stay invalid

// Allocation.
struct node *make(int key) { struct node *n = malloc(sizeof *n); if (n) { n->next = n->prev = n; n->key = key; } return n; }
struct node *make_reordered(int key) { struct node *n = malloc(sizeof *n); if (!n) return 0; n->key = key; n->prev = n; n->next = n; return n; }
struct node *make_blank(int key) { struct node *n = malloc(sizeof *n); if (n) { n->next = n->prev = n; n->key = 0; } return n; }
struct node *make_none(int key) { return 0; }
void drop(struct node *n) { free(n); }
void keep(struct node *n) { }
// refines: dll make_reordered make valid
// refines: dll make_blank make invalid
// refines: dll make_none make valid
// refines: dll make make_none invalid
// refines: none drop drop valid
// refines: none drop keep invalid
// refines: none keep drop invalid

// What cannot be seen is never taken for the same.
int hidden(int a);
int calls_hidden(int a) { return hidden(a); }
// refines: none same calls_hidden unknown

struct extent { int from, to; };
// refines: none widen widen_spec valid
// refines: none widen widen_wrongly invalid
struct extent widen(struct extent e) { e.to = 9; return e; }
struct extent widen_spec(struct extent e) { return (struct extent){ e.from, 9 }; }
struct extent widen_wrongly(struct extent e) { return (struct extent){ e.from, 8 }; }

// refines: none new_extent new_bytes unknown
void *new_extent(void) { return malloc(sizeof(struct extent)); }
void *new_bytes(void) { return malloc(8); }

// A run that ends the program is no run that returns.
// refines: none same_or_exit same unknown
int same_or_exit(int a) { if (a == 3) exit(1); return a; }
