// kbprove: none --memory-safety
// A struct that a call returns lives to the end of its full expression.
struct pair { int item[2]; };
static struct pair make(void) { return (struct pair){ { 1, 2 } }; }

int within(void) { return make().item[1]; } // expect: proved
int condition(void)
{
    int *p;
    if ((p = make().item) && *p) // expect: proved
        return *p; // expect: refuted
    return 0;
}
int declarator(void)
{
    int *p = make().item,
        first = *p; // expect: refuted
    return first;
}
int selector(void)
{
    int *p;
    switch (*(p = make().item)) {
    case 1: return *p; // expect: refuted
    }
    return 0;
}
int step(void)
{
    int zero = 0;
    for (int *p = &zero;; p = make().item)
        if (*p) return 1; // expect: refuted
}
