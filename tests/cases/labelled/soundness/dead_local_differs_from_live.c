// kbprove: none --function main
// t and a were alive together, so their addresses differ, and still do after t dies. SVF cs17.c, two checks: unknown.
static void leak(int **out) { int t; *out = &t; }
int main(void)
{
    int a, *p, *q = &a;
    leak(&p);
    assert(p != q); // expect: proved
}
