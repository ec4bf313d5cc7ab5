// kbprove: dll --memory-safety
// Buckets at a computed index, inside a struct.
#include <stddef.h>
struct link { struct link *next, *prev; };
struct map { struct link buckets[32]; };

/*@ requires \valid(m) && \valid(n) && \detached(n); requires n != &m->buckets[k % 32]; */
void put(struct map *m, struct link *n, unsigned k) // expect: proved
{
    struct link *head = &m->buckets[k % 32];
    n->next = head;
    n->prev = head->prev; // expect: proved
    head->prev->next = n;
    head->prev = n;
}

struct entry { unsigned key; struct entry *chain; };
struct table { struct entry *slots[16]; };
/*@ requires \valid(t); */
int has_first(struct table *t, unsigned k)
{
    struct entry *e = t->slots[k % 16];
    return e && e->key == k; // expect: proved
}
