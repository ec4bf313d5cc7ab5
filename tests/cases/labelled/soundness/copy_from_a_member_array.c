// kbprove: none
// The source of a copy of variable length may be a member array.
// verdict: INVALID
#include <assert.h>
#include <string.h>
struct vec { int *data; size_t n; int small[4]; };
int last[4];
void save(struct vec *v, int *out) {
  if (v->data != v->small || v->n != 4 || out != last) return;
  v->data[0] = 0;
  v->small[0] = 7;
  memcpy(out, v->data, v->n * sizeof(int));
  assert(last[0] == 0);
}
