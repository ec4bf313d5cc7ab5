// kbprove: none
// A pointer may really point at the struct that it is cast to.
#include <assert.h>
struct address { int family; int data; };
struct inet_address { int family; int port; };

void set_port(struct address *a, struct inet_address *same)
{
    same->port = 0;
    ((struct inet_address *)a)->port = 1;
    assert(same->port == 0); // never: proved
}
