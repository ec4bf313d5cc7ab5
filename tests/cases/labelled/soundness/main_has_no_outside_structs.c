// kbprove: none
// In main the only live structs on entry are the defined globals, so every other pointer to a struct is NULL or ends
// the run. vc/memory/lookup.rs, on_entry (`is_fresh && Record`), with laws.rs, state_that_nothing_dangles.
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
