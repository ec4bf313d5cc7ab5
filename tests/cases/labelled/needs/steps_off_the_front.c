// kbprove: none
// No caller can be asked for the element before an array, if the function's own loop goes there.
#include <string.h>
struct vector { int count, *items; };
struct point { int x, y; };

void trim(char *s) { char *p = s + strlen(s) - 1; while (*p == ' ') *p-- = 0; } // expect: refuted
void trim_by_index(char *s) { int i = strlen(s) - 1; while (s[i] == ' ') s[i--] = 0; } // expect: refuted
void trim_by_length(char *s) { size_t n = strlen(s); while (s[n - 1] == ' ') s[--n] = 0; } // expect: refuted
void trim_from_end(char *s) { char *p = s + strlen(s); while (p[-1] == ' ') *--p = 0; } // expect: refuted
void spread(int *a, int n) { for (int i = 0; i < n; i++) a[i] = a[i - 1]; } // never: proved
void level(struct point *a, int n) { for (int i = 0; i < n; i++) a[i].y = a[i - 1].y; } // never: proved
void clear(int *a, int n) { for (int i = n; i >= 0; i--) a[i - 1] = 0; } // never: proved
void wrong_way(struct vector *v) { for (int i = 0; i < v->count; i--) v->items[i] = 0; } // never: proved
int never_stops(const char *s) { int i = 0; while (s[i] != ' ' || s[i] != 0) i++; return i; } // never: proved
int escaped(const char *s) { for (const char *p = s; *p; p++) if (p[-1] == '\\') return 1; return 0; } // never: proved
void sink(int *a, int n) { for (int i = 1; i < n; i++) for (int j = i - 1; a[j] > a[i]; j--) a[j + 1] = 0; } // never: proved

void trim_well(char *s) { char *p = s + strlen(s); while (p > s && p[-1] == ' ') *--p = 0; } // expect: proved
void trim_length_well(char *s) { size_t n = strlen(s); while (n && s[n - 1] == ' ') s[--n] = 0; } // expect: proved
void chop(char *s) { if (*s) s[strlen(s) - 1] = 0; } // expect: proved
void copy_chopped(char *d, char *s) { if (*s) memcpy(d, s, strlen(s) - 1); } // expect: proved
void spread_well(int *a, int n) { for (int i = 1; i < n; i++) a[i] = a[i - 1]; } // expect: proved
void count_down(int *a, size_t n) { while (n--) a[n] = 0; } // expect: proved
void shift(int *a, size_t n) { for (size_t i = n; i > 0; i--) a[i] = a[i - 1]; } // expect: proved
int to_sentinel(int *a, int j, int x) { while (a[j] > x) j--; return j; } // expect: proved
char *digits(char *end, unsigned v) { do *--end = '0' + v % 10; while (v /= 10); return end; } // expect: proved
void reverse(char *s) { for (int i = 0, j = strlen(s) - 1; i < j; i++, j--) s[i] = s[j]; } // expect: proved
