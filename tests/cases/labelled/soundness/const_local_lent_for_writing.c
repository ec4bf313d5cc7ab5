// kbprove: shapes
// A footprint gives no right to write a `const` local.
// verdict: not VALID
struct node { struct node *next; int key; };
/*@ requires \write(*p |-> _); ensures \write(*p |-> 1); */ void set(int *p) { *p = 1; }
int main(void) { const int c = 0; set((int *)&c); return 0; }
