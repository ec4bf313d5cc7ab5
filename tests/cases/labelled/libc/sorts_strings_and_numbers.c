// kbprove: none
// verdict: VALID
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }
static int by_size(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

void sort_words(char **words, size_t count) { qsort(words, count, sizeof *words, by_text); }
int has(int *sorted, size_t count, int key) { return bsearch(&key, sorted, count, sizeof key, by_size) != NULL; }

int main(void)
{
    char *words[] = {"b", "c", "a"};
    int sizes[50] = {3, 1, 2};
    qsort(words, 3, sizeof *words, by_text);
    qsort(sizes, 50, sizeof *sizes, by_size);
    return 0;
}
