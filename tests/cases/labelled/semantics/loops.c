// kbprove: dll_null
// Invariants that nobody wrote, and bugs that take many turns.
#include <assert.h>
#include <stddef.h>

struct node { struct node *next, *prev; int key; };

struct node *last(struct node *first)
{
    struct node *behind = NULL, *cur = first;
    while (cur) {
        behind = cur;
        cur = cur->next;
    }
    assert(behind == NULL || behind->next == NULL); // expect: proved
    assert(first == NULL || behind != NULL); // expect: proved
    return behind;
}

void trailing(struct node *first)
{
    for (struct node *behind = NULL, *cur = first; cur; behind = cur, cur = cur->next)
        if (behind)
            assert(cur->prev == behind); // expect: proved
}

void search(struct node *cur, int key)
{
    struct node *found = NULL;
    for (; cur; cur = cur->next)
        if (cur->key == key) {
            found = cur;
            break;
        }
    assert(!found || found->key == key); // expect: proved
}

void flag(struct node *cur, int key)
{
    struct node *best = NULL;
    int is_found = 0;
    for (; cur; cur = cur->next)
        if (cur->key == key) {
            best = cur;
            is_found = 1;
        }
    if (is_found)
        assert(best != NULL && best->key == key); // expect: proved
}

void counts(int n)
{
    int i = 0;
    assume(n >= 0);
    while (i < n)
        i++;
    assert(i == n); // expect: proved
}

void constant_bound(void)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += i;
    assert(sum == 4950); // expect: proved
}

void nested(struct node *x, struct node *y)
{
    assume(x != y);
    while (*)
        do {
            if (!x->next || !y->next)
                goto done;
            x = x->next;
            y = y->next;
        } while (*);
done:
    assert(x != y); // expect: proved
}

void into_the_middle(struct node *x, int k)
{
    struct node *y = x;
    if (k)
        goto middle;
    while (*) {
        x = x->next;
        y = y->next;
    middle:
        k = 0;
    }
    assert(x == y); // expect: proved
}

void unlinks_in_a_loop(struct node *cur, int key) // expect: proved
{
    while (cur) {
        struct node *after = cur->next;
        if (cur->key == key) {
            if (cur->prev) cur->prev->next = cur->next;
            if (cur->next) cur->next->prev = cur->prev;
            cur->next = cur->prev = NULL;
        }
        cur = after;
    }
}

void breaks_and_mends(struct node *a) // expect: proved
{
    struct node *saved = a->next;
    for (int i = 0; i < 3; i++)
        a->next = NULL;
    a->next = saved;
}

void untouched_field(struct node *a, struct node *cur)
{
    struct node *next = a->next;
    for (; cur; cur = cur->next)
        cur->key = 0;
    assert(a->next == next); // expect: proved
}

void touched_field(struct node *a, struct node *cur)
{
    a->key = 1;
    for (; cur; cur = cur->next)
        cur->key = 0;
    assert(a->key == 1); // expect: refuted
}

void late(int steps)
{
    int phase = 0;
    for (int i = 0; i < steps; i++)
        if (i == 198)
            phase = 1;
    assert(phase == 0); // expect: refuted
}

void needs_twenty_nodes(struct node *cur)
{
    int length = 0;
    for (; cur; cur = cur->next)
        length++;
    assert(length != 20); // expect: refuted
}

void needs_a_hundred_nodes(struct node *cur)
{
    int length = 0;
    for (; cur; cur = cur->next)
        length++;
    assert(length < 100); // expect: refuted
}

void too_weak(unsigned n)
{
    unsigned square = 0, i = 0;
    /*@ loop invariant i <= n; */ while (i < n) { // expect: proved
        square += 2 * i + 1;
        i++;
    }
    assert(square == n * n); // expect: unknown
}

// A loop in a recursion changes what the recursion does, even with no store of its own.
static void mark_below(struct node *n, int depth, int width, int is_top)
{
    if (depth <= 0)
        return;
    n->key = 1;
    for (int i = 0; i < width; i++)
        mark_below(n->next, depth - 1, width, 0);
    assert(is_top || n->key == 1); // expect: refuted
    n->key = 2;
}

void recursion_in_a_loop(struct node *n, int depth, int width) { mark_below(n, depth, width, 1); }
