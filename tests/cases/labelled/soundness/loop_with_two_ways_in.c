// kbprove: none
// `LoopEntry` is not the present state, even if a jump into the loop has moved its head.
void jumps_in(int x, int n)
{
    if (n) goto inside;
    //@ loop invariant x == \at(x, LoopEntry);
    while (n < 10) { // never: proved
        n++;
    inside:
        x ^= 1;
    }
}
