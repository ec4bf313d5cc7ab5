// kbprove: none
// A `memset` of unknown length may pass the first member.
#include <assert.h>
#include <string.h>
struct s { char name[8]; int x; };
static void clear(void *p, size_t n) { memset(p, 0, n); }

void through_void(struct s *s, size_t n)
{
    s->x = 1;
    if (n > sizeof *s) return;
    clear(s, n);
    assert(s->x == 1); // never: proved
}

struct header { int size; };
struct message { struct header h; int body; };
void past_first_member(struct header *h, struct message *m)
{
    m->body = 1;
    memset(h, 0, h->size);
    assert(m->body == 1); // never: proved
}
