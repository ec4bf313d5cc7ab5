// kbprove: dll
// A function that writes no link cannot unlink what it frees.
// verdict: not VALID
struct node { struct node *next, *prev; };
/*@ requires \valid(n); frees n; assigns \nothing; */
void release(struct node *n);
/*@ requires \valid(n); */
void drop(struct node *n) { release(n); }
