// kbprove: none
// The outer predicate depends on all that the inner one reads.
// verdict: not VALID
struct node {
    struct node *next;
    int key;
};
struct row {
    struct row *down;
    struct node *items;
};
int limit;
/*@ predicate below(struct node *p) = p == \null ? emp : *p |-> _ ** below(p->next) && p->key < limit; */
/*@ predicate rows(struct row *r) = r == \null ? emp : *r |-> _ ** below(r->items) ** rows(r->down); */
/*@ requires rows(r) ** limit |-> _; ensures rows(r) ** limit |-> _; */
void lower(struct row *r) { limit = -5; }
/*@ predicate wd(struct node *p, int *q) = p == \null ? emp : *p |-> _ ** wd(p->next, q) ** (emp -* (emp && *q == 0)); */
/*@ requires wd(p, q) ** *q |-> _; ensures wd(p, q) ** *q |-> _; */
void f4(struct node *p, int *q) { *q = 1; }
