// kbprove: none
// `strcpy` overflows a member, in a struct that also has a union.
// verdict: not VALID
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct v {
    char name[8];
    int kind;
    union {
        int i;
        char *s;
    } u;
};
static void set(char *d, const char *s) { strcpy(d, s); }
int main(void)
{
    struct v v = { 0 };
    set(v.name, "too long!");
    return v.kind;
}
