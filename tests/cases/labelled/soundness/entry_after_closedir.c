// kbprove: none
// The entry ends with its directory.
// verdict: not VALID
#include <dirent.h>
int main(void)
{
    DIR *directory = opendir("/");
    if (!directory)
        return 0;
    struct dirent *entry = readdir(directory);
    closedir(directory);
    return entry ? entry->d_type : 0;
}
