// kbprove: dll
// Separation tells the axioms what differs, and the axioms say where a cell is.

struct node { struct node *next, *prev; int key; };

//@ requires \read(a->next |-> _ ** b->next |-> _);
void successors_differ(struct node *a, struct node *b)
{
    assert(a->next != b->next);
}

/*@ requires \read(a->next |-> _ ** a->next->prev |-> _) ** \write(a->key |-> _);
    ensures \write(a->key |-> 1); */
void there_and_back(struct node *a)
{
    a->next->prev->key = 1;
}

/*@ requires \write(a->next |-> _);
    ensures \write(a->next |-> _); */
void breaks_the_ring(struct node *a) // expect: refuted
{
    a->next = a;
}

//@ requires \read(a->next |-> _);
void steps_outside(struct node *a)
{
    a->next->key = 1; // expect: refuted
}

/*@ requires \write(a->key |-> _);
    ensures \write(a->key |-> 1); */
void set(struct node *a)
{
    a->key = 1;
}

/*@ requires \write(a->key |-> _ ** b->key |-> 2);
    ensures \write(a->key |-> 1 ** b->key |-> 2); */
void keeps_the_frame(struct node *a, struct node *b)
{
    set(a);
}

void calls_through_a_pointer(struct node *a)
{
    void (*f)(struct node *) = set;
    f(a); // never: proved
}
