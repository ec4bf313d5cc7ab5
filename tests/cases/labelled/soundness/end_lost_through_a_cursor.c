// kbprove: none
// The pointer that fills the array comes out of a loop.
// verdict: not VALID
#include <string.h>
static char first[4], second[4];
int main(int count, char **arguments)
{
    char *p = first, line[] = "a b";
    for (int i = 0; i < count; i++)
        if (i == 5)
            p = second;
    p[0] = p[1] = p[2] = p[3] = 'x';
    strtok(line, " ");
    return strlen(second);
}
