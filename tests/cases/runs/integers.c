// Conversions, promotions, bit-fields and unions.
#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct bits { unsigned low : 3; int small : 4; unsigned : 0; bool flag : 1; unsigned long wide : 40; };
union view { uint32_t word; uint8_t bytes[4]; struct { uint16_t first, second; }; };
enum colour { RED = -1, GREEN, BLUE = 1 << 20 };

int main(void)
{
    unsigned char byte = 250;
    signed char tiny = -128;
    int minus = -7, two = 2;
    unsigned one = 1;
    long long big = 1;
    byte += 10;
    assert(byte == 4 && -tiny == 128 && (unsigned char)tiny == 128 && ~byte == -5);
    assert(minus / two == -3 && minus % two == -1 && minus >> 1 == -4);
    assert(!(minus < one) && minus < (long)one && one - two == UINT_MAX);
    assert((big << 40) == 1099511627776 && (int)(big << 40) == 0 && ((__int128)big << 100) >> 99 == 2);
    bool truth = 256;
    truth++;
    assert(truth == 1 && (minus && two) + !minus == 1 && (minus ?: 3) == -7);

    struct bits b = {.low = 7, .small = -8, .wide = 0xffffffffff};
    assert(b.low++ == 7 && b.low == 0 && (b.small = 9) == -7 && b.low - 1 < 0);
    b.low = 6;
    b.low /= -two;
    b.flag = 2;
    b.wide++;
    assert(b.low == 5 && b.flag == 1 && b.wide == 0 && b.small == -7);

    union view v = {0x04030201};
    v.bytes[3] = 0xff;
    assert(v.first == 0x0201 && v.second == 0xff03);
    enum colour c = RED;
    assert(c < GREEN && sizeof c == 4 && _Generic(c + 1L, long: 1, default: 0));

    int sum;
    assert(__builtin_add_overflow(INT_MAX, two, &sum) && sum == INT_MIN + 1);
    assert(__atomic_fetch_add(&two, 1, __ATOMIC_SEQ_CST) == 2 && __sync_bool_compare_and_swap(&two, 3, 4) && two == 4);
    return 0;
}
