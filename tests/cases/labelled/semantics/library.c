// kbprove: none
// No counterexample makes up the effects of a function of the system.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
struct node { int key; };
static int same(const void *a, const void *b) { return 0; }
void sorts(struct node *p)
{
    int a[2] = { 0 };
    p->key = 1;
    qsort(a, 2, sizeof *a, same);
    assert(p->key == 1); // never: refuted
}
void asks(struct node *p)
{
    struct stat about;
    p->key = 1;
    stat("a", &about);
    assert(p->key == 1); // expect: proved
}
void copies(void)
{
    char name[8];
    strcpy(name, "ab");
    assert(name[1] == 'b' && !name[2]); // expect: proved
}
int main(int argc, char **argv) { assert(!argv[argc]); } // expect: proved
