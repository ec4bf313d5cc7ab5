// kbprove: none
// Each abort answers a result, however that gets there.
// verdict: VALID
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
static int ahead;
static int next(int skips) { if (skips) return ' '; return getchar(); }
static void advance(void) { ahead = getchar(); }
static void third(int holds) { if (!holds) abort(); }
static void second(int holds) { third(holds); }
static void first(int c) { second(c != EOF); }
void through_a_result(int skips) { if (next(skips) == EOF) abort(); }
void through_a_global(void) { advance(); if (ahead == EOF) abort(); }
void through_parameters(void) { first(getchar()); }
void round_a_loop(void) { for (int c = getchar(); c != '\n'; c = getchar()) if (c == EOF) abort(); }
void past_a_loop(int n) { int c = getchar(); while (n > 0) n--; if (c == EOF) abort(); }
void by_errno(const char *s) { errno = 0; strtol(s, 0, 10); if (errno) abort(); }
