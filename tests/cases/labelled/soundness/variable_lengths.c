// kbprove: none
// The length of an array is evaluated where its type is written.
void cast(void *q) {
    int n = 2;
    (void)(int (*)[n++])q;
    assert(n == 2); // expect: refuted
}
void field(void) {
    int n = 2;
    struct { int (*row)[n]; } s;
    n = 3;
    assert(sizeof *s.row == 12); // never: proved
}
