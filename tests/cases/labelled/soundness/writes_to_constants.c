// kbprove: none --memory-safety
// A write to a string literal or a constant global is a memory error.
#include <string.h>
static const int limits[2] = { 1, 2 };
static const struct point { int x, y; } origin = { 0, 0 };

void literal(void)
{
    char *name = "name";
    name[0] = 'N'; // expect: refuted
}
void on_one_branch(int is_default)
{
    char own[2] = "a", *name = is_default ? "b" : own;
    *name = 0; // expect: refuted
}
void element(unsigned i) { ((int *)limits)[i % 2] = 0; } // expect: refuted
void whole(struct point p) { *(struct point *)&origin = p; } // expect: refuted
void cleared(void) { memset((void *)&origin, 0, sizeof origin); } // expect: refuted
void after_loop(int n)
{
    struct point own, *p = &own;
    while (n-- > 0) p = (struct point *)&origin;
    p->x = 1; // expect: refuted
}
/*@ requires \valid(text); assigns *text; */
void capitalise(char *text);
void by_contract(void) { capitalise("name"); } // never: proved
void copy_is_writable(void)
{
    char name[5];
    memcpy(name, "name", 5); // expect: proved
    name[0] = 'N'; // expect: proved
}
/*@ requires \valid(p); assigns p->x; */
void move(struct point *p) { p->x = 1; }
void by_contract_with_a_body(void) { move((struct point *)&origin); } // never: proved
