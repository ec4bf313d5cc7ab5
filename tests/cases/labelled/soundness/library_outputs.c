// kbprove: none
// Library functions write all of what they are given.
#include <stdio.h>
#include <stddef.h>
#include <sys/time.h>
#include <time.h>
void cast(void) {
    long t[2] = {0, 0};
    clock_gettime(0, (struct timespec *)t);
    assert(t[1] == 0); // never: proved
}
void wide(void) {
    wchar_t w[8] = {0};
    scanf("%7ls", w);
    assert(w[1] == 0); // never: proved
}
void zone(void) {
    struct timeval now;
    struct timezone zone = {7, 7};
    gettimeofday(&now, &zone);
    assert(zone.tz_dsttime == 7); // never: proved
}
void builtin(void) {
    int exponent = 0;
    __builtin_frexp(8.0, &exponent);
    assert(exponent == 0); // never: proved
}
