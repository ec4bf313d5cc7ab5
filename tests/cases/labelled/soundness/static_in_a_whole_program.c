// kbprove: none
// A program with `main` and no unseen code has no other callers.
// verdict: VALID
#include <assert.h>
struct task { int (*run)(int); };
static int half(int i) { assert(i % 2 == 0); return i / 2; }
static void prepare(struct task *task) { task->run = half; }
int main(void) { struct task task; prepare(&task); return task.run(4); }
