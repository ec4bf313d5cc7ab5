// kbprove: none
// The bytes of a struct are all of its fields, even if the first is a `char`.
#include <assert.h>
#include <stddef.h>
struct s { char name[8]; int x; };

void one_byte(struct s *s, size_t i)
{
    s->x = 1;
    if (i >= sizeof *s) return;
    ((char *)s)[i] = 0;
    assert(s->x == 1); // never: proved
}

void walk(struct s *s, size_t n)
{
    s->x = 1;
    if (n > sizeof *s) return;
    for (char *p = (char *)s; n; n--) *p++ = 0;
    assert(s->x == 1); // never: proved
}

struct big { char tag; int x; int pad[100]; };
void local(void)
{
    struct big b;
    b.x = 1;
    unsigned char *p = (unsigned char *)&b;
    for (size_t i = 0; i < sizeof b; i++) p[i] = 0;
    assert(b.x == 1); // never: proved
}
