// kbprove: none.ax
// Operands that C may evaluate in either order.
#include <assert.h>

static int state;
static int set(int value) { return state = value; }
static int get(void) { return state; }
static int second(int a, int b) { return b; }

void two_calls(void)
{
    second(set(1), set(2));
    assert(state == 1 || state == 2); // expect: proved
    if (*)
        assert(state == 1); // expect: refuted
    else
        assert(state == 2); // expect: refuted
}

void a_read_beside_a_call(void)
{
    state = 0;
    int sum = state + set(5);
    assert(sum == 5 || sum == 10); // expect: proved
    if (*)
        assert(sum == 5); // expect: refuted
    else
        assert(sum == 10); // expect: refuted
}

void a_place_beside_a_call(void)
{
    int cells[2] = {0, 0};
    state = 0;
    cells[state] = set(1);
    assert(cells[0] + cells[1] == 1); // expect: proved
    assert(cells[1] == 1); // expect: refuted
}

void sequenced(void)
{
    int x = (set(1), get());
    assert(x == 1 && set(2) && get() == 2); // expect: proved
}
