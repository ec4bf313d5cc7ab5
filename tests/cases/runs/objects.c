// Aggregates, their initialisers, and pointers into them.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ident "objects"
#define container_of(p, type, member) ({ const typeof(((type *)0)->member) *at = (p); \
    (type *)((char *)at - offsetof(type, member)); })

struct link { struct link *next; };
struct item { int key; struct link link; short grid[2][3]; char name[4] };
struct flexible { int count; int values[]; };
struct late early;
struct late { int value; };

static struct item items[3] = {[1] = {5, {&items[2].link}, {{1}, {[2] = 6}}, "abc"}, [2].key = 7};
static const char *words[] = {"one", "t\x77o" + 1};
static int twice(int x) { return 2 * x; }
static int (*const table[])(int) = {twice, abs};

static struct item changed(struct item copy)
{
    copy.key++;
    return copy;
}

static int corner(int n, int square[n][n]) { return square[n - 1][n - 1]; }

int main(void)
{
    assert(container_of(items[1].link.next, struct item, link)->key == 7 && early.value == 0);
    assert(items[1].grid[1][2] == 6 && 2[items[1].name] == 'c' && *words[1] == 'w' && (**table)(4) == 8);
    struct item a = items[1], b = changed(a);
    assert(a.key == 5 && b.key == 6 && changed(b).grid[0][0] == 1 && (a.key ? b : a).key == 6);
    int *literal = (int[]){[0 ... 2] = 4, 9};
    assert(literal[2] == 4 && &literal[3] - literal == 3 && *(int *)(uintptr_t)(literal + 3) == 9);

    int n = 3, square[n][n];
    n++;
    square[2][2] = 8;
    assert(sizeof square == 36 && corner(3, square) == 8);

    memset(&a, 0, sizeof a);
    memcpy(&b.link, &a.link, sizeof a.link);
    assert(b.link.next == NULL && b.key == 6);
    struct flexible *f = malloc(sizeof *f + 2 * sizeof(int));
    if (f) {
        f->values[1] = 3;
        assert(*(f->values + 1) == 3);
    }
    free(f);

    typedef int four __attribute__((vector_size(16)));
    four vector;
    vector[1] = 2;
    assert(vector[1] == 2);
    return 0;
}
