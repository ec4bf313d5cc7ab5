// kbprove: none
// The contract of `main` was proved from the initial globals.
int n;
/*@ assigns \nothing; ensures \result == 0; */
int main(void) { return n; }
void f(void) {
    n = 1;
    assert(main() == 0); // expect: refuted
}
