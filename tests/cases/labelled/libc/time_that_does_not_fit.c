// kbprove: none
// The array is then left without an end.
// verdict: not VALID
#include <string.h>
#include <time.h>

int main(void) {
    char b[4];
    memset(b, 'x', 4);
    struct tm t = {0};
    strftime(b, sizeof b, "%Y-%m-%d", &t);
    return strlen(b);
}
