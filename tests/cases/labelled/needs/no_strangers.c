// kbprove: none
// Unseen code is no stranger to what the run shows it under another type, to what it returns, or to what is tested after it.
#include <stdarg.h>
#include <stdlib.h>
struct base { int kind; };
struct derived { struct base base; int count, marks[4]; };
struct flag { int *place; };
struct handle;
struct result { int count; };
struct job { _Bool is_done; };
void take(struct flag *), poke(struct base *), step(struct handle *), poll_events(void), list(va_list);
struct result *get(struct handle *);
static void forward(int first, ...) { va_list rest; va_start(rest, first); list(rest); va_end(rest); }

int by_a_part(void) { struct derived own = {0}; struct flag flag = { &own.count }; take(&flag); return own.marks[own.count]; } // never: proved
int by_a_cast(struct base *base) { struct derived *whole = (struct derived *)base; whole->count = 0; poke(base); return whole->marks[whole->count]; } // never: proved
int by_a_list(struct derived *whole) { whole->count = 0; forward(0, whole); return whole->marks[whole->count]; } // never: proved
int returned(struct handle *handle) { struct result *it = get(handle); if (!it) return 0; it->count = 1; step(handle); return 10 / it->count; } // never: proved
void awaited(struct job *job) { char *b = malloc(1); job->is_done = 0; poll_events(); if (job->is_done) free(b); free(b); } // expect: refuted
