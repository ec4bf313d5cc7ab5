/* A list that ends in NULL, with both its ends and its length in a struct, and an allocator of its own. */
typedef struct cell { struct cell *prev, *next; void *payload; } cell;
typedef struct { cell *front, *back; unsigned size; } deque;

void *acquire(unsigned long bytes);
void release(void *block);

static inline cell *deque_push(deque *d, void *payload)
{
    cell *c = acquire(sizeof *c);
    if (!c)
        return c;
    c->payload = payload;
    c->next = 0;
    c->prev = d->back;
    *(d->back ? &d->back->next : &d->front) = c;
    d->back = c;
    d->size += 1;
    return c;
}

static inline void deque_erase(deque *d, cell *c)
{
    *(c->prev ? &c->prev->next : &d->front) = c->next;
    *(c->next ? &c->next->prev : &d->back) = c->prev;
    d->size -= 1;
    release(c);
}
