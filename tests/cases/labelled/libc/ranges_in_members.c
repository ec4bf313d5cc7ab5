// kbprove: none
// No caller can make a member longer, however the pointer to it gets to the call.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct pair { int a, b; };
struct record { int kind; char text[16]; size_t length; union { char name[8]; long number; } u; int last; };
struct table { int count; struct pair pairs[4]; };
struct packet { int kind; struct pair header; };

static void too_much(int fd, char *to) { read(fd, to, 64); } // expect: refuted
static void enough(int fd, char *to) { read(fd, to, 16); } // expect: proved
static void clear(void *to) { memset(to, 0, 20); } // never: proved

void by_helper(struct record *r, int fd) { too_much(fd, r->text); }
void fitting(struct record *r, int fd) { enough(fd, r->text); }
void untyped(struct record *r) { clear(r->text); }
void in_union(struct record *r) { strcpy(r->u.name, "eleven long"); } // never: proved
void searched(struct record *r) { memchr(r->text, 'x', 20); } // never: proved
void wrong_size(struct packet *p) { memset(&p->header, 0, sizeof *p); } // expect: refuted
void several_fields(struct record *r) { memset(&r->length, 0, 20); } // expect: proved

void wrong_bound(struct record *r, const char *from, size_t n) {
    char *end = r->text + r->length;
    if (r->length + n <= 32)
        memcpy(end, from, n); // never: proved
}

void one_too_many(struct table *t, unsigned i) {
    if (i < 4)
        memmove(&t->pairs[i], &t->pairs[i + 1], (4 - i) * sizeof(struct pair)); // expect: refuted
}

void counted(struct table *t, int i) {
    if (i >= 0 && i < t->count)
        memmove(&t->pairs[i], &t->pairs[i + 1], (t->count - i - 1) * sizeof(struct pair)); // expect: proved
}

void flush(struct record *r, int fd) {
    char *text = r->text;
    for (size_t done = 0; done < r->length;) {
        ssize_t n = write(fd, text + done, r->length - done); // expect: proved
        if (n <= 0)
            return;
        done += n;
    }
}
