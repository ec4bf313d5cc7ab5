// kbprove: dll
// An object that a callee can get at must satisfy the axioms, however it gets there.
struct node { struct node *next, *prev; };
/*@ requires \valid(p); assigns \nothing; */
void look(struct node *p) {}

/*@ requires \valid(ring); */
void in_a_later_turn(struct node *ring, int n)
{
    struct node loose = {0}, *p = ring;
    while (n-- > 0) {
        look(p); // expect: refuted
        p = &loose;
    }
}

struct node head;
/*@ assigns \nothing; */
int is_linked(void) { if (head.next) return 1; return 0; }
/*@ requires \detached(&head); */
void by_name(void)
{
    is_linked(); // expect: refuted
    head.next = head.prev = &head;
}

/*@ requires \valid(a + (0 .. 1)); assigns \nothing; */
int second(struct node *a) { return a[1].next != 0; }
/*@ requires \valid(a + (0 .. 1)) && n == a + 1 && \detached(n); ensures \detached(n); */
void by_index(struct node *a, struct node *n)
{
    second(a); // never: proved
}

union slot { struct node *node; long number; };
/*@ requires \valid(s) && \valid(s->node); assigns \nothing; */
int held(union slot *s) { return s->node->next != 0; }
/*@ requires \valid(s) && \valid(s->node) && \detached(s->node); ensures \detached(s->node); */
void by_union(union slot *s)
{
    held(s); // never: proved
}

static void walk(struct node *p, int n)
{
    struct node *next = p->next;
    p->next = 0;
    look(p); // never: proved
    p->next = next;
    if (n > 0) walk(next, n - 1);
}
unsigned table[128];
void after_much_work(struct node *ring, int n)
{
    for (int i = 0; i < 128; i++) table[i] = table[i] * 31u + (table[0] ^ i) % 7u;
    walk(ring, n);
}
