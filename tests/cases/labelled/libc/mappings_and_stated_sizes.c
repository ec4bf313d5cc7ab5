// kbprove: none
// What `mmap` and a declared allocator return has a known size.
#define _GNU_SOURCE
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((malloc, alloc_size(1))) void *xmalloc(size_t size);

static char *page(void) { return mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

void wrong_test(void) { char *p = page(); if (p) p[0] = 1; } // expect: refuted
void used(void) { char *p = page(); if (p != MAP_FAILED) p[4095] = 1, munmap(p, 4096); } // expect: proved
void too_late(void) { char *p = page(); if (p != MAP_FAILED) munmap(p, 4096), p[0] = 1; } // never: proved
void freed(void) { char *p = page(); if (p != MAP_FAILED) free(p); } // never: proved
void too_short(void) { int *p = xmalloc(10); if (p) p[9] = 1; } // expect: refuted
void long_enough(void) { int *p = xmalloc(40); if (p) p[9] = 1; free(p); } // expect: proved

static char *map(int protection, int flags, int fd) {
    char *p = mmap(0, 4096, protection, flags, fd, 0);
    if (p == MAP_FAILED || !p) exit(1);
    return p;
}

void read_only(void) { map(PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1)[0] = 1; } // never: proved
int no_access(void) { return map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1)[0]; } // never: proved
void guarded(void) { char *p = page(); if (p != MAP_FAILED) mprotect(p, 4096, PROT_NONE), p[0] = 1; } // never: proved
void grown(void) { char *p = page(); if (p != MAP_FAILED && (p = mremap(p, 4096, 8192, 1)) != MAP_FAILED) p[8191] = 1; } // expect: proved

void two_views(int fd) {
    char *a = map(PROT_READ | PROT_WRITE, MAP_SHARED, fd), *b = map(PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    a[0] = 1, b[0] = 2;
    char seen = a[0];
    assert(seen == 1); // never: proved
}

void written_beneath(int fd) {
    char *p = map(PROT_READ, MAP_PRIVATE, fd), before = p[0];
    write(fd, "a", 1);
    char after = p[0];
    assert(after == before); // never: proved
}
