// kbprove: none
// A loop is held to what `strcpy` is.
// verdict: not VALID
struct s { char name[8]; int k; };
void f(struct s *p, const char *s) { char *d = p->name; for (int i = 0; s[i]; i++) d[i] = s[i]; }
