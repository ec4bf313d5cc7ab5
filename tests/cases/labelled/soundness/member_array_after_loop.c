// kbprove: none
// A pointer that a loop sets keeps the bounds of its member array.
// verdict: not VALID
struct s { int a[4]; int k; int b[4]; struct s *next; };
void f(struct s *p) { int *d = p->a; while (p->next) { p = p->next; d = p->a; } d[4] = 1; }
