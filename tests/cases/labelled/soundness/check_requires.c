// kbprove: none
// The body does not assume a `check requires`.
/*@ check requires c == 1; */
void f(int c) {
    assert(c == 1); // never: proved
}
