// kbprove: none
// The store runs on into `b`.
// verdict: not VALID
struct s { long x; char a[4]; int b; };
static void clear(long *p) { *p = 0; }
void f(struct s *s) { clear((long *)s->a); }
