// kbprove: none
// The system meets no need of the function that it is handed.
// verdict: not VALID
#include <pthread.h>
#include <stdlib.h>
struct job { int count; long sum; };
static void *work(void *argument) { struct job *job = argument; job->sum = job->count; return NULL; }
int main(void)
{
    pthread_t thread;
    struct job *job = calloc(1, sizeof job);
    if (!job || pthread_create(&thread, NULL, work, job))
        exit(1);
    pthread_join(thread, NULL);
    free(job);
    return 0;
}
