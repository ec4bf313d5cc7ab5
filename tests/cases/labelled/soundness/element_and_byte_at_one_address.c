// kbprove: none
// An element of the first member and a byte of the whole struct may have one address.
// verdict: INVALID
#include <assert.h>
#include <stddef.h>
struct R { char name[32]; int id; };
void f(struct R *r, size_t i) {
  if (i >= sizeof *r) return;
  r->id = 1;
  if (i < 32 && r->name[i] == 0) return;
  ((char *)r)[i] = 0;
  assert(r->id == 1);
}
