// kbprove: none
// One stays in its member, and the others are of the whole struct.
// verdict: VALID
struct s { char a[4]; int b; };
void member(struct s *s) { *(int *)s->a = 0; }
long whole(struct s *s) { void *bytes = s; return *(long *)bytes; }
int main(void) { struct s s; *(long *)&s = 0; return s.b; }
