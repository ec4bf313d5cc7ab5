// Jumps of every kind, and the cleanups that they pass.
#include <assert.h>

static int trail;
static void note(int *digit) { trail = trail * 10 + *digit; }
#define NOTED __attribute__((cleanup(note)))

static int leaves(int how)
{
    int a NOTED = 1;
    for (int i = 0; i < 2; i++) {
        int b NOTED = 2;
        if (how == 0)
            continue;
        if (how == 1)
            break;
        int c NOTED = 3;
        if (how == 2)
            goto out;
        return trail;
    }
out:
    return 9;
}

static int unrolled(int count)
{
    int copied = 0, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { copied++;
    case 2: copied++;
    case 1: copied++;
            } while (--turns > 0);
    }
    return copied;
}

static int classify(int x)
{
    int result = 0;
    switch (x) {
    default: result += 100;
    case 1 ... 3: result += 10; break;
    case 4: { int inner = 4; result = inner; }
    case -1: result++;
    }
    return result;
}

static int interpret(const char *code)
{
    static void *const steps[] = {&&stop, &&add};
    int total = 0;
add:
    total += 2;
    goto *steps[*code++ == '+'];
stop:
    return total;
}

static int old_style(a, b) char a; int *b; { return a + *b; }
static int calls(void) { static int so_far = 10; return ++so_far; }

int main(void)
{
    int expected[] = {221, 21, 321, 321};
    for (int how = 0; how < 4; how++) {
        trail = 0;
        int result = leaves(how);
        assert(result == (how == 3 ? 0 : 9) && trail == expected[how]);
    }
    assert(unrolled(7) == 7 && unrolled(6) == 6);
    assert(classify(2) == 10 && classify(9) == 110 && classify(4) == 5 && classify(-1) == 1);
    assert(interpret("++.") == 6);
    int x = 0;
    assert(({ int y = 3; while (y--) x += 2; x; }) == 6);
    assert((x++ || x++) && x == 7 && (x > 7 ? x++ : x--) == 7 && x == 6);
    assert(old_style(257, &x) == 7 && calls() == 11 && calls() == 12 && later(2) == 4);
    finish(&x);
    assert(x == 0);
    return 0;
}

int later(int x) { return 2 * x; }
void finish(int *x) { *x = 0; }
