// kbprove: none
// A test counts for a caller if a helper's helper makes it, or if it is of the pointer as a number.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
struct list { int length; struct list *left; };
int table[8];
static int clamp(int i) { return i < 0 ? 0 : i > 8 ? 8 : i; }
static int fits(int i) { return clamp(i) == i; }
static int length(struct list *list) { return list ? list->length : 0; }
static int is_empty(struct list *list) { return length(list) == 0; }

int look_up(int i) { return fits(i) ? table[i] : 0; } // expect: refuted
void start(struct list *list) { if (is_empty(list)) list->length = 1; } // expect: refuted
int as_number(int *p) { if ((uintptr_t)p == 0) puts("none"); return *p; } // expect: refuted
int ends_with(const char *s, const char *end) { return !strcmp(s + strlen(s) - strlen(end), end); } // expect: refuted
int depth(struct list *list) { return 1 + depth(list->left); } // never: proved
char *trim(char *s) { while (*s == ' ') s++; char *e = s + strlen(s); while (e > s && e[-1] == ' ') *--e = 0; return s; } // expect: proved
