// kbprove: hlist
#include "chain.h"

/*@ requires \valid(bucket) && \valid(item) && \detached(item);
    ensures bucket->first == item; */
static inline void chain_push(struct bucket *bucket, struct link *item);

/*@ requires \valid(item);
    ensures item->pprev == \null; */
static inline void chain_forget(struct link *item);

/*@ requires \valid(from) && \valid(to) && from != to && to->first == \null;
    ensures to->first == \old(from->first); */
static inline void chain_hand_over(struct bucket *from, struct bucket *to);
