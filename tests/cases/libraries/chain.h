/* Hash chains whose nodes hold the address of the cell that points at them. */
struct link { struct link *next, **pprev; };
struct bucket { struct link *first; };

static inline void chain_point(struct link **cell, struct link *target)
{
    *cell = target;
    if (target)
        target->pprev = cell;
}

static inline void chain_push(struct bucket *bucket, struct link *item)
{
    chain_point(&item->next, bucket->first);
    chain_point(&bucket->first, item);
}

static inline void chain_forget(struct link *item)
{
    if (!item->pprev)
        return;
    chain_point(item->pprev, item->next);
    item->pprev = 0;
    item->next = 0;
}

static inline void chain_hand_over(struct bucket *from, struct bucket *to)
{
    chain_point(&to->first, from->first);
    from->first = 0;
}
