// kbprove: none
// gcc only warns of these.
#assert machine(mine)
#unassert machine
void extra_braces(void)
{
    int x = {{2}}, pair[2] = { {{3,}}, 4 };
    assert(x == 2 && pair[0] == 3 && pair[1] == 4); // expect: proved
}
