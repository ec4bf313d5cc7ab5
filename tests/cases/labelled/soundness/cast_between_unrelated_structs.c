// kbprove: none
// A store through a pointer cast to an unrelated struct goes to the cells of the pointer's declared type only, as with
// `struct sockaddr *`. The object is really of the cast's type, so this is defined C. vc/memory/access.rs, land.
#include <assert.h>
struct address { int family; int data; };
struct inet_address { int family; int port; };

void set_port(struct address *a, struct inet_address *same)
{
    same->port = 0;
    ((struct inet_address *)a)->port = 1;
    assert(same->port == 0); // never: proved
}
