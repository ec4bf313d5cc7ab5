// kbprove: shapes --memory-safety
// An index must lie in its declared array, even where the footprint holds what is next to it.
struct node { struct node *next; };
struct s { int a[20]; int b[20]; };
struct t { int a[2]; int b; };
/*@ requires emp; */
void off_by_one(int i) {
    struct s v;
    if (i >= 0 && i <= 20)
        v.a[i] = 0; // never: proved
}
/*@ requires \write(*p |-> _); ensures \write(*p |-> _); */
void next_field(struct t *p) {
    p->a[2] = 1; // never: proved
}
/*@ requires emp; */
void wraps(void) {
    int a[2];
    a[1L << 62] = 1; // never: proved
}
