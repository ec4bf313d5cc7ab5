// kbprove: dll
// The call shows the axioms only in the runs that make it.
// verdict: not VALID
struct node { struct node *next, *prev; };
/*@ assigns \nothing; */
void look(void);
void f(struct node *a, struct node *b)
{
    a->next = b;
    if (a->next->prev == a)
        look();
}
