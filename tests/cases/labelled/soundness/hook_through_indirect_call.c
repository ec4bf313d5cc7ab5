// kbprove: none
// `bad` reaches the hook as an argument of a call through a pointer.
// verdict: INVALID
#include <assert.h>
struct s {
  /*@ assigns \nothing; ensures \result >= 0; */
  int (*h)(void);
};
static int bad(void) { return -1; }
static void set(struct s *s, int (*f)(void)) { s->h = f; }
static const struct { void (*set)(struct s *, int (*)(void)); } ops = { set };
int main(void) { struct s s; ops.set(&s, bad); assert(s.h() >= 0); return 0; }
