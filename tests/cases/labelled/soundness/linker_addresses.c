// kbprove: none
// A weak object may be NULL, and one string literal may be the tail of another.
extern int optional __attribute__((weak));
void weak(void) {
    assert(&optional != 0); // never: proved
}
void tails(void) {
    const char *whole = "abc", *tail = "bc";
    assert(whole + 1 != tail); // never: proved
}
