// kbprove: none
// A macro that is defined outside annotations may hold ACSL.
#include <stdbool.h>
#define USABLE(p) (\valid(p) && p != \null)
#define UNCHANGED(x) ((x) == \old(x))
#define ZEROS(a, n) (\forall integer i; 0 <= i < n ==> a[i] == 0)
#define SAME(p, q) ((p) <==> (q))
#define PAIR(a) \valid(a + (0..1))
#define RANGE(a, n) \valid(a + (0 .. n - 1))
#define ALWAYS (\true ^^ \false)
#define NEVER_USED \valid \ @

/*@ requires USABLE(p) && PAIR(p) && RANGE(p, 2) && ZEROS(p, 2); ensures UNCHANGED(*p) && SAME(\result, ALWAYS); */
bool kept(int *p) { return p[1] == 0; } // expect: proved

/*@ requires USABLE(p); ensures UNCHANGED(*p); */
void changed(int *p) { *p ^= 1; } // expect: refuted
