// kbprove: none --memory-safety
// `free` takes only the start of a heap block, and ends all of that block.
#include <stdlib.h>
struct node { struct node *next; };
struct item { int key; struct node link; };

void whole_array(int n)
{
    struct item *pool = calloc(4, sizeof *pool), *first = 0, *second = 0;
    if (!pool) exit(0);
    while (n-- > 0) first = pool, second = pool + 1;
    if (first == second) exit(0);
    free(first);
    if (second) second->key = 1; // never: proved
    exit(0);
}

void link_from_a_loop(int n)
{
    struct node *top = 0;
    while (n-- > 0) {
        struct item *item = calloc(1, sizeof *item);
        if (!item) abort();
        top = &item->link;
    }
    free(top); // expect: refuted
    exit(0);
}

/*@ requires \valid(item) && p == &item->link; */
void link_from_outside(struct node *p, struct item *item)
{
    free(p); // expect: refuted
    exit(0);
}

void element(unsigned i)
{
    struct item *pool = calloc(100, sizeof *pool);
    if (pool && i < 100) free(&pool[i]); // expect: refuted
    exit(0);
}

void literal(int n)
{
    char *name = "default";
    while (n-- > 0) name = malloc(8);
    free(name); // expect: refuted
    exit(0);
}

/*@ requires \valid(buffer) && \valid(cursor) && cursor != buffer; */
void cursor_into_buffer(int *buffer, int *cursor)
{
    free(buffer);
    *cursor = 0; // never: proved
    exit(0);
}

/*@ requires \valid(a) && \valid(b) && \valid(item) && a != b; */
void two_buffers(long *a, long *b, struct item *item)
{
    free(a); // expect: proved
    free(b); // expect: proved
    item->key = 0; // expect: proved
    exit(0);
}

struct vector { struct item **items; };
/*@ requires \valid(v) && \valid(v->items); assigns \nothing; */
int first(struct vector *v) { return v->items[0] ? v->items[0]->key : 0; } // expect: refuted
int main(void)
{
    struct vector v = { malloc(sizeof *v.items) };
    if (!v.items) return 0;
    v.items[0] = malloc(sizeof(struct item));
    free(v.items[0]);
    exit(first(&v));
}
