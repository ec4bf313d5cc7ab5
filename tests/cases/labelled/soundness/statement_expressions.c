// kbprove: none
// A statement expression has the value that it had when it ended.
#define NEXT(i) ({ i++; i; })
void f(void) {
    int i = 0;
    int sum = NEXT(i) + NEXT(i);
    assert(sum == 4); // expect: refuted
}
