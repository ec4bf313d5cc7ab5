// kbprove: dll
#include "ring.h"

/*@ requires \valid(r) && \detached(r); */
static inline void ring_clear(ring *r);

/*@ requires \valid(head) && \valid(item) && \detached(item) && item != head;
    ensures head->prev == item; */
static inline void ring_append(ring *head, ring *item);

/*@ requires \valid(item);
    ensures \detached(item) && item->next == GONE; */
static inline void ring_drop(ring *item);

/*@ requires \valid(to) && \valid(from) && to != from && to->prev != from;
    ensures from->next == from; */
static inline void ring_take_all(ring *to, ring *from);

/*@ requires \valid(head) && \valid(first) && \valid(rest) && \detached(rest);
    requires head != first && rest != head && rest != first;
    ensures rest->next == first; */
void cut(ring *head, ring *first, ring *rest)
{
    RING_CUT(head, first, rest);
}
