// kbprove: none
// verdict: VALID
#include <string.h>

void start(void), stop(void);

int main(int argc, char **argv)
{
    if (argc < 2)
        return 1;
    start();
    stop();
    return strlen(argv[1]);
}
