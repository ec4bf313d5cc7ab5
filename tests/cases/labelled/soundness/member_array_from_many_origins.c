// kbprove: none
// verdict: not VALID
#include <assert.h>

struct s { int a[100]; int b; };

void f(struct s *s, int k, unsigned i0, unsigned i1, unsigned i2, unsigned i3, unsigned i4, unsigned i5, unsigned i6, unsigned i7, unsigned i8, unsigned i9, unsigned i10, unsigned i11, unsigned i12, unsigned i13, unsigned i14, unsigned i15, unsigned i16, unsigned i17, unsigned i18, unsigned i19)
{
    int *p = s->a;
    if (k == 0 && i0 <= 100) p = s->a + i0;
    if (k == 1 && i1 <= 100) p = s->a + i1;
    if (k == 2 && i2 <= 100) p = s->a + i2;
    if (k == 3 && i3 <= 100) p = s->a + i3;
    if (k == 4 && i4 <= 100) p = s->a + i4;
    if (k == 5 && i5 <= 100) p = s->a + i5;
    if (k == 6 && i6 <= 100) p = s->a + i6;
    if (k == 7 && i7 <= 100) p = s->a + i7;
    if (k == 8 && i8 <= 100) p = s->a + i8;
    if (k == 9 && i9 <= 100) p = s->a + i9;
    if (k == 10 && i10 <= 100) p = s->a + i10;
    if (k == 11 && i11 <= 100) p = s->a + i11;
    if (k == 12 && i12 <= 100) p = s->a + i12;
    if (k == 13 && i13 <= 100) p = s->a + i13;
    if (k == 14 && i14 <= 100) p = s->a + i14;
    if (k == 15 && i15 <= 100) p = s->a + i15;
    if (k == 16 && i16 <= 100) p = s->a + i16;
    if (k == 17 && i17 <= 100) p = s->a + i17;
    if (k == 18 && i18 <= 100) p = s->a + i18;
    if (k == 19 && i19 <= 100) p = s->a + i19;
    s->b = 7;
    *p = 0;
    assert(s->b == 7);
}
