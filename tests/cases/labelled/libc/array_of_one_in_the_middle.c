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

struct roomy { struct list list; int spare[7]; };

void spare(struct roomy *r) { r->list.items[5] = 0; } // never: refuted

void aliased(struct roomy *r) { r->spare[0] = 0; r->list.items[1] = 5; assert(r->spare[0] == 0); } // never: proved
