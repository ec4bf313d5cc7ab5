// kbprove: none
// An annotation on the line of a directive comes after that.
// verdict: INVALID
void f(int x)
{
#if 1
#endif //@ assert x == 7;
}
