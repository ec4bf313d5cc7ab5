// kbprove: dll_null --memory-safety
// Loops over lists that end in NULL, with every access checked.
#include <assert.h>
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };

struct node *last(struct node *n) // expect: proved
{
    while (n && n->next) // expect: proved
        n = n->next; // expect: proved
    assert(!n || !n->next); // expect: proved
    return n;
}

struct node *append(struct node *first, int key) // expect: proved
{
    struct node *n = calloc(1, sizeof *n), *end = last(first);
    if (!n)
        return first;
    n->key = key; // expect: proved
    n->prev = end;
    if (!end)
        return n;
    end->next = n; // expect: proved
    return first;
}

void cut_after(struct node *n) // expect: proved
{
    while (n && n->next) {
        struct node *gone = n->next;
        n->next = gone->next; // expect: proved
        if (gone == n) {
            n->next = n->prev = NULL;
            break;
        }
        if (gone->next)
            gone->next->prev = n; // expect: proved
        free(gone); // expect: proved
    }
}

void free_then_step(struct node *n)
{
    for (; n; n = n->next) // expect: refuted
        free(n);
}

int second_key(struct node *n)
{
    int sum = 0;
    for (; n; n = n->next)
        sum ^= n->next->key; // expect: refuted
    return sum;
}

struct node *nth(struct node *n, unsigned index)
{
    struct node *before = NULL;
    for (unsigned i = 0; n && i < index; i++) {
        before = n;
        n = n->next;
    }
    assert(!n || !before || n->prev == before); // expect: proved
    return n;
}

struct node *middle(struct node *slow)
{
    for (struct node *fast = slow; fast && fast->next && slow; fast = fast->next->next) // expect: proved
        slow = slow->next; // expect: proved
    return slow;
}

struct node *build(int count) // expect: proved
{
    struct node *first = NULL;
    while (count-- > 0) {
        struct node *n = malloc(sizeof *n);
        if (!n)
            break;
        n->prev = NULL;
        n->next = first;
        if (first)
            first->prev = n; // expect: proved
        first = n;
    }
    assert(!first || !first->prev); // expect: proved
    return first;
}

void through_link(struct node *first, int key)
{
    struct node **link = &first;
    while (*link && (*link)->key != key) // expect: proved
        link = &(*link)->next;
    assert(!*link || (*link)->key == key); // expect: proved
}
