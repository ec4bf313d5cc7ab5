// kbprove: none
// Unseen code may leave the pointer where it was.
// verdict: not VALID
struct s { int a[4]; int k; int b[4]; struct s *next; };
struct s g; int *h; void ext(void);
void f(void) { h = g.a; ext(); if (h) h[4] = 1; }
