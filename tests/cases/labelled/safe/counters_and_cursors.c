// kbprove: none
// Each index stays in range by an invariant that is linear, and that nobody has written.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `out` moves at most twice as fast as `i`.
char *quoted(const char *text)
{
    size_t length = strlen(text);
    char *copy = malloc(2 * length + 1), *out = copy;
    if (!copy)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *out++ = '\\';
        *out++ = text[i];
    }
    *out = 0;
    return copy;
}

// `j` ends one step below what the loop tests for.
static void sort(int *keys, int count)
{
    for (int i = 1; i < count; i++) {
        int key = keys[i], j = i - 1;
        for (; j >= 0 && keys[j] > key; j--)
            keys[j + 1] = keys[j];
        keys[j + 1] = key;
    }
}

static int position(const int *keys, int count, int key)
{
    int low = 0, high = count - 1;
    while (low <= high) {
        int middle = low + (high - low) / 2;
        if (keys[middle] == key)
            return middle;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return -1;
}

int has_seven(int count)
{
    if (count < 1 || count > 1000)
        return 0;
    int *keys = malloc(count * sizeof *keys);
    if (!keys)
        return 0;
    for (int i = 0; i < count; i++)
        keys[i] = rand();
    sort(keys, count);
    int found = position(keys, count, 7);
    free(keys);
    return found >= 0;
}
