// kbprove: counted.ax --allocator acquire --deallocator release
#include "counted.h"

/*@ predicate shares_no_end(deque *d) = \valid(d) &&
      \forall deque *other; other != d && other->front != \null ==> other->front != d->front && other->back != d->back; */

/*@ requires shares_no_end(d) && d->size < 100;
    ensures \result != \null ==> d->back == \result && \result->payload == payload && d->size == \old(d->size) + 1; */
static inline cell *deque_push(deque *d, void *payload);

/*@ requires shares_no_end(d) && \valid(c) && d->size > 0;
    requires c->prev == \null ==> d->front == c;
    requires c->next == \null ==> d->back == c;
    ensures d->size == \old(d->size) - 1; */
static inline void deque_erase(deque *d, cell *c);
