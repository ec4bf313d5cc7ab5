// kbprove: none
// An array of one is stretched only where nothing follows it.
#include <assert.h>

struct list { int count, items[1]; };
struct before { struct list list; int other; };
struct after { int other; struct list list; };

void named(struct before *b, int i) { if (i == 0 || i == 1) b->list.items[i] = 5; } // expect: refuted

void through_a_pointer(struct before *b) {
    struct list *list = &b->list;
    list->items[1] = 5; // never: proved
}

void last(struct after *a) { a->other = 0; a->list.items[1] = 5; assert(a->other == 0); } // expect: proved
