// kbprove: none
// Two `assigns` that both hold, an end that no run reaches, and functions that are meant not to return.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
#define VERBOSE 0
/*@ assigns *p, *q; */ void set(int *p, int *q);
/*@ assigns *p; */ void set(int *p, int *q) { *p = 1; }
int pick(int k) { switch (k & 1) { case 0: return 1; case 1: return 2; } __builtin_unreachable(); }
void die(void) { do { if (VERBOSE) puts("dying"); } while (0); abort(); }
/*@ assigns \nothing; ensures \false; */ void stop(void);
int get(int *p) { if (!p) stop(); return *p; }
void panic(void) { abort(); while (1) {} }
void insist(void) { while (1) abort(); }
void relay(void) { die(); if (VERBOSE) return; abort(); }
