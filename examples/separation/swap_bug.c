// kbprove: shapes
// The first store loses the value that the second needs.

/*@ requires \write(*a |-> _ ** *b |-> _);
    ensures \write(*a |-> \old(*b) ** *b |-> \old(*a)); */
void swap(int *a, int *b) // expect: refuted
{
    *a = *b;
    *b = *a;
}
