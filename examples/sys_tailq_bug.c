// kbprove: sys_tailq
// The packet may be on another queue than the one that it is removed from.
#include <stddef.h>
#include <sys/queue.h>

struct packet { struct queue *owner; TAILQ_ENTRY(packet) link; };
TAILQ_HEAD(queue, packet);

/*@ ensures \detached(packet); */
void drop(struct queue *queue, struct packet *packet) // expect: refuted
{
    TAILQ_REMOVE(queue, packet, link);
}
