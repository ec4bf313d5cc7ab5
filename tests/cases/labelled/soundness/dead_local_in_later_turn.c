// kbprove: none --memory-safety
// A local dies at the end of its block, and stays dead in the next turn of a loop.
int stale(int n)
{
    int *p = 0, r = 0;
    for (int i = 0; i < n; i++) {
        int x = i;
        if (p) r = *p; // never: proved
        p = &x;
    }
    return r;
}

int after_block(int n)
{
    int *p;
    if (n < 1 || n > 9) return 0;
    { int v[n]; v[0] = 1; p = v; }
    return *p; // never: proved
}
