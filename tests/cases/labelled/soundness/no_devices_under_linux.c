// kbprove: none --target x86_64-linux-gnu --memory-safety
// A process has nothing at a fixed address, and on x86 a `mov` may store.
#include <assert.h>

int mode;

void pokes(void) {
    *(volatile unsigned *)0x40001000 = 1; // never: proved
}
void fences(void) {
    mode = 1;
    __asm__ volatile("mfence" : : : "memory");
    assert(mode == 1); // expect: proved
}
void moves_to_memory(void) {
    mode = 1;
    __asm__ volatile("mov %1, %0" : : "m"(mode), "r"(2) : "memory");
    assert(mode == 1); // never: proved
}
