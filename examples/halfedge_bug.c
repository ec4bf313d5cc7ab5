// kbprove: halfedge
// One edge moves to another face, and the rest of its loop stays behind.

struct face { int id; };
struct vertex { int id; };
struct edge { struct edge *next, *prev, *twin; struct face *face; struct vertex *origin; };

void move_to(struct edge *e, struct face *face) // expect: refuted
{
    e->face = face;
}
