// kbprove: none -m32
// A replay invents no leak where it loses sight of a pointer.
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
struct pair { char *low, *high; };
char queue[16];
void take_all(int count, va_list list);
static void give(int count, ...) { va_list list; va_start(list, count); take_all(count, list); va_end(list); }

void ordered(struct pair *p, double x, double y) { char *a = malloc(1), *b = malloc(1); p->low = x < y ? a : b; p->high = x < y ? b : a; } // never: refuted
void forwarded(void) { give(1, malloc(8)); } // never: refuted
void unaligned(void) { char *p = malloc(8); memcpy(queue + 1, &p, sizeof p); } // never: refuted
uintptr_t handle(void) { return (uintptr_t)malloc(8); } // never: refuted
