// kbprove: none.ax
// The functions of verification, none of them declared, and the C library.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cell { struct cell *next; int key; char name[8]; };

void choices(int x)
{
    int y = getInt(1, 3);
    assert(1 <= y && y <= 3); // expect: proved
    if (*)
        assert(y != 3); // expect: refuted
    assume(x == 1);
    assert(x == 1); // expect: proved
    havoc(x);
    assert(x == 1); // expect: refuted
}

void widths(void)
{
    assert(__VERIFIER_nondet_uchar() <= 255); // expect: proved
    assert(__VERIFIER_nondet_long() <= 2147483647); // expect: refuted
}

void endings(int x)
{
    if (x == 1)
        abort();
    if (x == 2)
        exit(0);
    if (x == 1 || x == 2)
        impossible(); // expect: proved
    if (x == 3)
        reach_error(); // expect: refuted
}

void printing_changes_nothing(struct cell *p)
{
    p->key = 1;
    printf("%s %p\n", p->name, (void *)p);
    puts(p->name);
    assert(p->key == 1); // expect: proved
}

void strings_stay_in_their_arrays(struct cell *p)
{
    p->key = 1;
    strcpy(p->name, "seven");
    snprintf(p->name, sizeof p->name, "%d", p->key);
    assert(p->key == 1); // expect: proved
}

void searches_stay_in_their_strings(void)
{
    char text[8] = "abc", other;
    assert(strchr(text, 'b') != &other); // expect: proved
    assert(strchr(text, 'b') == text); // never: proved
}

void scanning_writes(struct cell *p)
{
    p->key = 1;
    scanf("%d", &p->key);
    assert(p->key == 1); // never: proved
}

void printing_may_write(struct cell *p)
{
    p->key = 1;
    printf("ab%n", &p->key);
    assert(p->key == 1); // never: proved
}

void errno_changes(void)
{
    errno = 0;
    assert(errno == 0); // expect: proved
    fopen("missing", "r");
    assert(errno == 0); // never: proved
}

void allocations(void)
{
    struct cell *p = calloc(1, sizeof *p);
    if (p == nullptr)
        return;
    assert(p->next == NULL); // expect: proved
    p->key = 5;
    struct cell *q = realloc(p, sizeof *p + 8);
    if (q)
        assert(q->key == 5); // expect: proved
}

static int compared;

static int compare(const void *a, const void *b)
{
    compared = 1;
    return a < b;
}

void callbacks_run(void)
{
    int numbers[2] = {2, 1};
    compared = 0;
    qsort(numbers, 2, sizeof(int), compare);
    assert(compared == 0); // never: proved
}
