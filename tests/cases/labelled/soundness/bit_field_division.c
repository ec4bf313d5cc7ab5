// kbprove: none
// A bit-field is promoted by its width in a compound assignment.
enum sign { MINUS = -1 };
struct s { unsigned small : 5; long other : 5; unsigned long word : 32; };
void by_enum(void) {
    struct s v = {.small = 4};
    enum sign m = MINUS;
    v.small /= m;
    assert(v.small == 0); // expect: refuted
}
void by_unsigned(void) {
    struct s v = {.other = -4};
    v.other /= 3u;
    assert(v.other == -1); // expect: refuted
}
void of_32_bits(void) {
    struct s v = {.word = 4294967295u};
    v.word /= -1;
    assert(v.word == 0); // expect: refuted
}
