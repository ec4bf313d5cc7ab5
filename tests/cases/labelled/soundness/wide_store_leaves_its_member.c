// kbprove: none
// The store runs on into `b`.
// verdict: not VALID
struct s { char a[4]; int b; };
int main(void) { struct s s; *(long *)s.a = 0; return s.b; }
