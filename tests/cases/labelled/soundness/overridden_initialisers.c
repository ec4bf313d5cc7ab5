// kbprove: none
// A second initialiser for a member zeroes what it leaves out.
struct point { int x, y; };
struct box { struct point a; char name[6]; };
#define DEFAULTS .a = {1, 2}, .name = "abcd"
struct box global = {DEFAULTS, .a = {3}};
union word { int i; char c; };
int main(void) {
    struct box v = {DEFAULTS, .a = {3}, .name = "x"};
    union word w = {.i = 0x1234, .c = 1};
    if (*) assert(v.a.y == 2); // never: proved
    if (*) assert(v.name[2] == 'c'); // never: proved
    if (*) assert(global.a.y == 2); // never: proved
    if (*) assert(w.i == 0x1201); // never: proved
}
