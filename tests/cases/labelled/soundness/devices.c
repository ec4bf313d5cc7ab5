// kbprove: none --target thumbv7m-none-eabi --memory-safety
// A device's register and an interrupt mask are no objects. Anything else at a fixed address, or in an `asm`, may be.
#include <assert.h>

struct uart { unsigned status, data; };
#define UART ((volatile struct uart *)0x40001000)
#define CONTROL (*(volatile unsigned *)(0xe000e000 + 0xd04))
int mode;

void send(unsigned byte) {
    mode = 1;
    while (!(UART->status & 1)) {}
    UART->data = byte;
    CONTROL |= 4;
    assert(mode == 1); // expect: proved
}
void reads_back(void) {
    CONTROL = 1;
    assert(CONTROL == 1); // expect: refuted
}
void stores_junk(int *p) {
    CONTROL = *p; // expect: refuted
}
void not_volatile(void) {
    *(unsigned *)0x40001000 = 1; // never: proved
}
void near_null(void) {
    ((volatile struct uart *)0)->data = 1; // expect: refuted
}
void masks(unsigned level) {
    unsigned copy;
    mode = 1;
    __asm volatile("mov %0, %1 \n msr basepri, %0 \n isb; dsb sy" : "=r"(copy) : "r"(level) : "memory");
    __asm volatile("cpsie i");
    assert(mode == 1); // expect: proved
}
void stores_between_barriers(void) {
    mode = 1;
    __asm volatile("dsb \n str %1, [%0] \n isb" : : "r"(&mode), "r"(2) : "memory");
    assert(mode == 1); // never: proved
}
void calls_the_kernel(void) {
    mode = 1;
    __asm volatile("cpsie i \n svc 0" : : : "memory");
    assert(mode == 1); // never: proved
}
void jumps(void (*target)(void)) {
    mode = 1;
    __asm volatile("mov pc, %0" : : "r"(target) : "memory");
    assert(mode == 1); // never: proved
}
