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
void size_of_type(void) {
    int n = 2;
    unsigned long size = sizeof(int[n++]);
    assert(n == 3 && size == 8); // expect: proved
}
void size_of_operand(void) {
    int n = 2, i = 0, rows[3][n][n];
    unsigned long size = sizeof rows[i++];
    assert(size == 16); // expect: proved
    assert(i == 0); // expect: refuted
}
void size_of_fixed_part(void) {
    int n = 2, i = 0, rows[3][n], (*row)[n] = rows;
    (void)(sizeof(rows[i++][0]) + sizeof(row + i++));
    assert(i == 0); // expect: proved
}
void size_of_cast(void *p) {
    int n = 2;
    unsigned long size = sizeof(*(int (*)[n++])p);
    assert(n == 3 && size == 8); // expect: proved
}
void type_of_operand(void) {
    int n = 2, i = 0, rows[3][n];
    __typeof__(rows[i++]) a, b;
    (void)(__typeof__(rows + i++))0;
    assert(i == 2); // expect: proved
}
