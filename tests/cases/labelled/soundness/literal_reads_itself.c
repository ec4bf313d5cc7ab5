// kbprove: none
// A compound literal that is met again may read its old value.
struct s { int i; };
void f(void) {
    struct s first = {0}, *p = &first;
    int turns = 0;
again:
    p = &(struct s){p->i + 1};
    if (++turns < 2) goto again;
    assert(p->i == 2); // expect: proved
}
