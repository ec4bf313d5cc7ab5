// kbprove: sys_tailq
// The TAILQ macros of the system's own <sys/queue.h>. Each packet names the queue that it is on.
#include <stddef.h>
#include <sys/queue.h>

struct packet { struct queue *owner; TAILQ_ENTRY(packet) link; };
TAILQ_HEAD(queue, packet);

/*@ requires \valid(queue) && \detached(packet); */
void send_first(struct queue *queue, struct packet *packet) // expect: proved
{
    packet->owner = queue;
    TAILQ_INSERT_HEAD(queue, packet, link);
}

/*@ ensures \detached(packet); */
void drop(struct packet *packet) // expect: proved
{
    TAILQ_REMOVE(packet->owner, packet, link);
}
