// kbprove: none
// Structs that the program does not define are live when `main` starts.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
struct config { int x; };
extern struct config *config;
/*@ assigns \nothing; */
uintptr_t handle(void);

int main(int argc, char **argv)
{
    if (argc == 1) assert(stdin == NULL); // never: proved
    if (argc == 2) assert(config->x == 7); // never: proved
    if (argc == 3) assert(((struct config *)handle())->x == 7); // never: proved
    if (argc == 4) assert(((struct config *)0x40000000)->x == 7); // never: proved
}
