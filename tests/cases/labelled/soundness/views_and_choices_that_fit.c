// kbprove: none
// The correct twins of the faults with wide stores, flexible arrays, chosen arrays and payloads.
// verdict: VALID
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

void wide_store(void)
{
    unsigned char *b = calloc(16, 1);
    if (!b)
        return;
    *(uint32_t *)(b + 4) = 0x01020304;
    assert(b[5] == 3 && b[8] == 0 && *(uint16_t *)(b + 6) == 0x0102);
    free(b);
}

struct stack { int top; int items[]; };
int pop(struct stack *s) { return s->top > 0 ? s->items[--s->top] : -1; }
int last_then_free(struct stack *s)
{
    int first = s->items[0];
    free(s);
    return first;
}

struct buffers { char front[16], back[16]; int length; };
void chosen(int c, int i)
{
    struct buffers s = {0};
    char *d = c ? s.front : s.back;
    if (i >= 0 && i < 16)
        d[i] = 1;
    assert(s.length == 0);
}

struct item { int x; };
struct node { struct node *next; void *data; };
int drain(struct node *n)
{
    int bits = 0;
    while (n) {
        struct node *next = n->next;
        bits |= ((struct item *)n->data)->x;
        free(n->data);
        free(n);
        n = next;
    }
    return bits;
}

struct histogram { int counts[64]; int total; };
static void clear(int *h, int n) { while (n--) *h++ = 0; }
void reset(struct histogram *s) { clear(s->counts, 64); }

void last_of(struct node *n, struct node **out)
{
    struct node dummy = { n, 0 }, *last = 0;
    for (struct node *p = dummy.next; p; p = p->next)
        last = p;
    *out = last;
}
