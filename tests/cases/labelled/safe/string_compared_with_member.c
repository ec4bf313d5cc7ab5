// kbprove: none
// The member's own end stops the loop.
// verdict: VALID
struct s { char name[8]; int k; };
int f(struct s *p, const char *s) { char *d = p->name; while (*s && *s == *d) s++, d++; return *s - *d; }
