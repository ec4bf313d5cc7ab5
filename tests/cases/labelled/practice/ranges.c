// kbprove: none
// An `assigns` of a range needs no invariant.
/*@ requires n >= 0 && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void clear(int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; } // expect: proved

/*@ requires \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void clear_many(long *a, unsigned long n) { for (unsigned long i = 0; i < n; i++) a[i] = 0; } // never: refuted

/*@ requires n >= 0 && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void clear_bytes(char *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; } // expect: proved

/*@ requires n >= 0 && \valid(a + (0 .. n)); assigns a[0 .. n - 1]; */
void one_too_many(int *a, int n) { for (int i = 0; i <= n; i++) a[i] = 0; } // expect: refuted

/*@ requires n >= 0 && \valid(a + (0 .. n)); assigns a[0 .. n - 1]; */
void one_byte_too_many(char *a, int n) { for (int i = 0; i <= n; i++) a[i] = 0; } // never: proved

/*@ requires n >= 0 && \valid(a + (0 .. n)); assigns a[1 .. n]; */
void one_too_early(int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; } // expect: refuted

int calls;
/*@ assigns calls; */
void count(void) { calls++; }
/*@ assigns a[0 .. n - 1]; */
void in_a_callee(int *a, int n) { for (int i = 0; i < n; i++) count(); } // never: proved

void unseen(void);
/*@ assigns a[0 .. n - 1]; */
void in_unseen_code(int *a, int n) { for (int i = 0; i < n; i++) unseen(); } // never: proved

struct pair { int left, right; };
/*@ requires \valid(p); assigns a[0 .. n - 1]; */
void whole_struct(int *a, int n, struct pair *p) { while (n-- > 0) *p = (struct pair){ 1, 2 }; } // never: proved

/*@ requires \valid(a + (0 .. 2)); assigns a[0 .. 1]; */
void restores(int *a) { int kept = a[2]; a[2] = 0; a[0] = 1; a[2] = kept; } // expect: proved
