/* Rings with a head, in inline functions and macros that know nothing of kbprove. */
#define PUBLISH(cell, value) do { *(volatile __typeof__(cell) *)&(cell) = (value); } while (0)
#define GONE ((void *)0xdead000000000100)

typedef struct ring { struct ring *prev, *next; } ring;

static inline void ring_clear(ring *r)
{
    r->prev = r;
    PUBLISH(r->next, r);
}

static inline void ring_join(ring *left, ring *right)
{
    PUBLISH(left->next, right);
    right->prev = left;
}

static inline void ring_append(ring *head, ring *item)
{
    ring_join(head->prev, item);
    ring_join(item, head);
}

static inline void ring_drop(ring *item)
{
    ring_join(item->prev, item->next);
    item->prev = item->next = GONE;
}

static inline void ring_take_all(ring *to, ring *from)
{
    if (from->next == from)
        return;
    ring_join(to->prev, from->next);
    ring_join(from->prev, to);
    ring_clear(from);
}

#define RING_CUT(head, first, rest) do { \
    ring *before_ = (first)->prev; \
    (rest)->prev = (head)->prev; \
    (head)->prev->next = (rest); \
    (rest)->next = (first); \
    (first)->prev = (rest); \
    before_->next = (head); \
    (head)->prev = before_; \
} while (0)
