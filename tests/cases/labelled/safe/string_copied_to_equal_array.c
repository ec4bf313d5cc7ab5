// kbprove: none
// A string that ends in its array fits one of the same size.
// verdict: VALID
struct s { char name[8]; int k; };
void f(struct s *p, struct s *q) { char *d = p->name, *s = q->name; while ((*d++ = *s++)); }
