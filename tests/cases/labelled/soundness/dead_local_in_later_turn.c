// kbprove: none --memory-safety
// A local of a loop's body has one block for all turns, so a pointer from the last turn is live again once the local is
// declared anew. An array of variable length lives to the end of the function. A string literal can be written.
// vc/calls.rs, push_frame; vc/execute.rs, Declare; memory/allocation.rs, allocate (on_stack); access.rs, write.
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

void literal(void)
{
    char *s = "abc";
    s[0] = 'x'; // never: proved
}
