// kbprove: dll_null
// Another file's global may lead to a node, though `main` has made none.
// verdict: not VALID
struct node { struct node *next, *prev; };
extern void *registry;
int main(void) {
  struct node *n = registry;
  //@ assert !\valid(n);
  return 0;
}
