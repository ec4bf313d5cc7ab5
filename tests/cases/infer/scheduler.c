// A ring behind a volatile pointer, and a lock that has no body.
struct task { struct task *next, *prev; unsigned turns; };
struct task *volatile running;

void enter_critical(void);
void leave_critical(void);

void start(struct task *first)
{
    first->next = first;
    first->prev = first;
    running = first;
}

void spawn(struct task *parent, struct task *child)
{
    child->next = parent->next;
    child->prev = parent;
    parent->next->prev = child;
    parent->next = child;
}

void tick(void)
{
    enter_critical();
    running->turns++;
    running = running->next;
    leave_critical();
}
