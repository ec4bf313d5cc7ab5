// kbprove: none
// The expressions of an initialiser list are evaluated one after another.
struct node { struct node *next; };
int g;
void local(void) {
    int i = 0;
    int a[2] = {++i, ++i};
    assert(a[0] == a[1]); // expect: refuted
}
void global(void) {
    g = 0;
    int a[2] = {g, g++};
    assert(a[0] == 1); // expect: refuted
}
void walk(void) {
    struct node c = {0}, b = {&c}, a = {&b}, *p = &a;
    struct node *seen[2] = {p = p->next, p = p->next};
    assert(seen[0] != seen[1]); // expect: proved
}
