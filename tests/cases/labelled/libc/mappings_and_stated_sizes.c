// kbprove: none
// What `mmap` and a declared allocator return has a known size.
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((malloc, alloc_size(1))) void *xmalloc(size_t size);

static char *page(void) { return mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

void wrong_test(void) { char *p = page(); if (p) p[0] = 1; } // expect: refuted
void used(void) { char *p = page(); if (p != MAP_FAILED) p[4095] = 1, munmap(p, 4096); } // expect: proved
void too_late(void) { char *p = page(); if (p != MAP_FAILED) munmap(p, 4096), p[0] = 1; } // never: proved
void freed(void) { char *p = page(); if (p != MAP_FAILED) free(p); } // never: proved
void too_short(void) { int *p = xmalloc(10); if (p) p[9] = 1; } // expect: refuted
void long_enough(void) { int *p = xmalloc(40); if (p) p[9] = 1; free(p); } // expect: proved
