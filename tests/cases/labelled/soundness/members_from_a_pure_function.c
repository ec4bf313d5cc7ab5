// kbprove: dll_null
// Unseen code may return a node, though `main` has made none.
// verdict: not VALID
struct node { struct node *next, *prev; };
struct node *first(void) __attribute__((pure));
int main(void) {
  struct node *n = first();
  //@ assert !\valid(n);
  return 0;
}
