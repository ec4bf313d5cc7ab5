// kbprove: none
// The loop is no part of the pragma's line.
// verdict: not VALID
void f(int x)
{
    int count = 0;
    if (x)
#pragma GCC unroll 2
        /*@ loop invariant i >= 0; */ for (int i = 0; i < 2; i++) count = 1;
    //@ assert count == 1;
}
