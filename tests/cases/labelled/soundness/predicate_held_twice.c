// kbprove: none
// Each instance has cells of its own.
// verdict: not VALID
struct node {
    struct node *next;
};
/*@ predicate some(int n) = n == 0 ? emp : \exists struct node *p; *p |-> _ ** some(n - 1); */
/*@ predicate many(int n) = n == 0 ? emp : some(1) ** many(n - 1); */
/*@ requires many(n) ** many(n); ensures many(n); */
void f(int n) {}
