// kbprove: none
// Every call reads 65 elements of 64, though each read alone could be left to callers.
// verdict: not VALID
int a[64];
int f(int n)
{
    int s = 0;
    for (int k = 0; k <= 64; k++)
        s ^= a[n + k];
    return s;
}
