// kbprove: none --function main
// Two locals that were live together have different addresses ever after.
static void leak(int **out) { int t; *out = &t; }
int main(void)
{
    int a, *p, *q = &a;
    leak(&p);
    assert(p != q); // expect: proved
}
