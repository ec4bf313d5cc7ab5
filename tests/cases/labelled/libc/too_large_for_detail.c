// kbprove: none
// Each level has a loop that calls the one below twice. What is proved of so large a run holds at every call.
#include <stdlib.h>

struct state { int count; int *slot; int marks[4]; };
int more(void);

static void leaf(struct state *s, int *spare, int *block, int index) {
    s->count++; // expect: proved
    *s->slot = 1; // never: proved
    *spare = 1; // never: proved
    *block = 1; // never: proved
    s->marks[index] = 1; // never: proved
}
#define LEVEL(name, below)                                                \
    static void name(struct state *s, int *spare, int *block, int index) { \
        for (int turn = 0; turn < s->count; turn++) {                     \
            below(s, spare, block, index);                                \
            if (s->marks[0] == turn)                                      \
                below(s, spare, block, index);                            \
        }                                                                 \
    }
LEVEL(one, leaf)
LEVEL(two, one)
LEVEL(three, two)
LEVEL(four, three)
LEVEL(five, four)
LEVEL(six, five)

void run(int count, int mistake) {
    int slot, *block = malloc(sizeof *block);
    struct state s = {count, &slot};
    if (!block)
        return;
    six(&s, &slot, block, 3);
    if (mistake == 1)
        s.slot = NULL;
    if (mistake == 2)
        free(block);
    one(&s, mistake == 3 ? NULL : &slot, block, mistake == 4 ? 4 : 3);
    if (mistake != 2)
        free(block);
}
