// kbprove: none
// The fifth element would be the next member.
// verdict: not VALID
struct s {
    int a[4];
    int b;
};
/*@ requires \write(a[0..n-1] |-> _) && n > 0; ensures \write(a[0..n-1] |-> _); */
void set(int *a, int n) { a[n - 1] = 9; }
/*@ requires *p |-> _; ensures *p |-> _; */
void f(struct s *p) { set(p->a, 5); }
