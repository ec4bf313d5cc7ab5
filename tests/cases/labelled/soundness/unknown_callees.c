// kbprove: none
// A pointer of unknown value may lead to any function whose address is taken, and unseen code may call what it finds.
#include <assert.h>
static void positive(int x) { assert(x > 0); } // expect: refuted
void in_a_later_turn(int n)
{
    void (*step)(int) = 0;
    positive(1);
    while (n-- > 0) {
        if (step) step(0);
        step = positive;
    }
}

static void handle(long x) { assert(x != 3); } // expect: refuted
static void (*handlers[])(long) = { handle };
void dispatch(long x) { handlers[0](x); }

static void careful(short x) { assert(x == 1); } // expect: proved
static void (*hook)(short) = careful;
void always_one(void) { hook(1); }

/*@ requires x > 0; */
void by_contract(char x) {}
struct operations { void (*run)(char); };
void set_up(struct operations *o) { o->run = by_contract; }
void run(struct operations *o) { o->run(0); } // expect: refuted

struct listener { void (*notify)(int, int); };
void subscribe(const struct listener *);
static void in_local(int x, int y) { assert(x > y); } // never: proved
void hands_over_local(void)
{
    struct listener listener = { in_local };
    in_local(2, 1);
    subscribe(&listener);
}

static void in_table(int x, int y) { assert(x > y); } // never: proved
static const struct listener table = { in_table };
void hands_over_table(void)
{
    in_table(2, 1);
    subscribe(&table);
}
