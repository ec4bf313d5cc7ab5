// kbprove: none
// A pointer that a loop sets may be used within its member array.
// verdict: VALID
struct s { int a[4]; int k; int b[4]; struct s *next; };
void f(struct s *p, int j) { int *d = p->a; while (p->next) { p = p->next; d = p->a; } d[3] = 1; d[j] = 2; }
