// kbprove: halfedge
// Walks on a closed mesh.
#include <assert.h>

struct face { int id; };
struct vertex { int id; };
struct edge { struct edge *next, *prev, *twin; struct face *face; struct vertex *origin; };

// Turning about a vertex, in either direction, stays at that vertex.
void turn(struct edge *e) // expect: proved
{
    struct edge *clockwise = e->twin->next, *anticlockwise = e->prev->twin;
    assert(clockwise->origin == e->origin); // expect: proved
    assert(anticlockwise->origin == e->origin); // expect: proved
    assert(clockwise->prev->twin == e); // expect: proved
}
