// kbprove: none
// Only a handle takes a result with it when it ends.
// verdict: VALID
#include <time.h>
static struct tm *now(void) { time_t t = time(0); return localtime(&t); }
int year(void) { struct tm *parts = now(); return parts ? parts->tm_year : 0; }
