// kbprove: none
// One use needs something of `n` at the first try, and of `m` once the loop is unrolled.
// verdict: VALID
int a[64];
static int get(int i) { return a[i]; }
int f(int n, int m)
{
    int s = get(n);
    for (int k = 0; k < 40; k++)
        s ^= get(m + k);
    return s;
}
