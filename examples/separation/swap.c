// kbprove: shapes
// `**` says that the two cells are different ones, which this way of swapping needs.

/*@ requires \write(*a |-> _ ** *b |-> _);
    ensures \write(*a |-> \old(*b) ** *b |-> \old(*a)); */
void swap(unsigned *a, unsigned *b) // expect: proved
{
    *a ^= *b;
    *b ^= *a;
    *a ^= *b;
}

int main(void)
{
    unsigned x = 1, y = 2, z = 3;
    swap(&x, &y);                        // expect: proved
    assert(x == 2 && y == 1 && z == 3); // expect: proved
}
