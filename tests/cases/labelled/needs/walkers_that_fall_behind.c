// kbprove: none
// What a loop has freed is behind it, and an inner loop or a restart can get there.
#include <stdlib.h>
struct node { struct node *next; char *name; };

int window(int **a, int n) { int s = 0; for (int i = 0; i < n; i++) { if (i >= 4) for (int j = i - 4; j <= i; j++) s += *a[j]; free(a[i]); } return s; } // expect: refuted
int back(int **a, int n) { int s = 0; if (n < 5) return 0; for (int i = 0; i < n; i++) { for (int j = i; j >= 0; j--) s += *a[j]; free(a[i]); } return s; } // expect: refuted
void restart(struct node *h) { int k = 0; for (struct node *p = h->next; p; p = p->next) { free(p->name); if (++k == 6) p = h; } } // expect: refuted
void on_the_spot(int **a, int n) { for (int i = 0; i < n; i++, a--) if (i > 5) free(a[i]); } // expect: refuted
