// kbprove: none
// One turn may free by `j` what the next frees by `i`.
// verdict: not VALID
#include <stdlib.h>

void thin(char **names, const int *choices, int count)
{
    for (int i = 0, j = 1; j < count; i++, j++)
        if (choices[i])
            free(names[i]);
        else
            free(names[j]);
}
