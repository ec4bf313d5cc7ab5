// kbprove: shapes
// The `assigns` of a function with no body may reach into the frame.
struct node { struct node *next; int key; };
/*@ assigns p->key; ensures list(\result); */
struct node *take(struct node *p);
/*@ requires p->key |-> 0; ensures p->key |-> 0 ** list(\result); */
struct node *f(struct node *p) { return take(p); } // never: proved
int g;
/*@ requires emp; assigns g; */
void bump(void);
int main(void) {
    bump();
    assert(g == 0); // never: proved
}
