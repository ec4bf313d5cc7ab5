// kbprove: none
// The steps lead into the array, though the start lies outside it.
// verdict: not VALID
/*@ predicate zeros(int *end, int n) = n <= 0 || (end[-1] == 0 && \exists int *q; q == end - 1 && zeros(q, n - 1)); */
void f(void) {
    int a[2] = {0, 0};
    //@ assert zeros(a + 2, 2);
    a[0] = 1;
    //@ assert zeros(a + 2, 2);
}
