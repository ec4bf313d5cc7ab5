// kbprove: none
// verdict: not VALID
#include <string.h>

void consume(int *count, char **words);

int main(int argc, char **argv)
{
    if (argc < 2)
        return 1;
    consume(&argc, argv);
    return strlen(argv[1]);
}
