// kbprove: none
// Ghost code ends no real run.
struct node { int key; };
void read(struct node *p) {
    //@ ghost int before = p->key;
    assert(p != 0); // never: proved
}
