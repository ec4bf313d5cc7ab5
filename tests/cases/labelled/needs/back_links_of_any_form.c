// kbprove: none
// A path that goes down and up again may lead to the block that has been freed, whatever the types on the way.
#include <stdlib.h>
#include <sys/queue.h>
struct entry { int key; LIST_ENTRY(entry) link; };
struct hashed { struct hashed *next, **pprev; };
struct untyped { int key; void *next, *prev; };
struct list { int count; struct item *head; };
struct item { struct item *next; struct list *owner; };
struct named { int key; struct named *next_child, *prev_child; };

void queue(struct entry *p) { struct entry *m = LIST_NEXT(p, link); free(p); if (m) LIST_REMOVE(m, link); } // expect: refuted
void cell(struct hashed *p) { struct hashed *m = p->next; free(p); if (m) *m->pprev = m->next; } // expect: refuted
int raw(struct untyped *p) { struct untyped *m = p->next; free(p); return ((struct untyped *)m->prev)->key; } // never: proved
void owned(struct list *l) { struct item *p = l->head; free(l); p->owner->count--; } // expect: refuted
int child(struct named *p) { struct named *m = p->next_child; free(p); return m->prev_child->key; } // expect: refuted

void destroy(struct list *l) { struct item *p = l->head, *m; free(l); for (; p; p = m) m = p->next, free(p); } // expect: proved
