// kbprove: none
// One summary stands for a whole cycle of calls.
struct reader { int depth; int *marks; };
int more(void);
static void list(struct reader *r, int *slot);

static void value(struct reader *r, int *slot) {
    r->depth++; // expect: proved
    if (more())
        list(r, slot);
}
static void list(struct reader *r, int *slot) {
    while (more())
        value(r, slot);
    *slot = r->depth; // expect: proved
}
void parse(void) {
    struct reader r = {0};
    int slot;
    value(&r, &slot);
}

static void odd(int *slot, int depth);
static void even(int *slot, int depth) {
    if (more())
        odd(depth == 1000 ? 0 : slot, depth + 1);
}
static void odd(int *slot, int depth) {
    *slot = 1; // never: proved
    if (more())
        even(slot, depth + 1);
}
void descend(void) {
    int slot;
    even(&slot, 0);
}
