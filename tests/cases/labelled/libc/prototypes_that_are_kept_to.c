// kbprove: none
// verdict: VALID
#include <stdlib.h>
#include <string.h>

#include <time.h>
#include <errno.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char name[] = "/tmp/aXXXXXX", stamp[32], copy[8];
    time_t now = time(NULL);
    struct tm parts;
    if (mkstemp(name) < 0 || !localtime_r(&now, &parts) || argc < 1)
        return 1;
    strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S", &parts);
    setenv("STARTED", argv[0], 1);
    stpncpy(copy, "abcdefghijklm", sizeof copy);
    int number = errno & 127;
    char *message = malloc(strlen(strerror(number)) + 1);
    if (message)
        strcpy(message, strerror(number));
    free(message);
    return div(argc, 2).rem;
}
