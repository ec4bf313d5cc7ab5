// kbprove: none
// What unseen code and deeper calls can come to know.
#include <assert.h>

struct holder { int *cell; };
int *published;
void unseen(void);
void unseen_with(struct holder *holder);

void through_a_global(void)
{
    int x = 0;
    published = &x;
    unseen();
    assert(x == 0); // expect: refuted
}

void through_a_field(struct holder *holder)
{
    int x = 0;
    holder->cell = &x;
    unseen_with(holder);
    assert(x == 0); // expect: refuted
}

static void shift(int turns, int *first, int *second, int *third)
{
    *first = 1;
    if (turns > 0)
        shift(turns - 1, second, third, third);
}

void through_an_argument_that_varies(int turns)
{
    int a = 0, b = 0, c = 0;
    shift(turns, &a, &b, &c);
    assert(c == 0); // expect: refuted
}
