// kbprove: none
// In a queue of one node, the tail is the head that has been freed.
// verdict: not VALID
#include <stdlib.h>
struct node { struct node *next; };
struct queue { struct node *head, *tail; };

void replace_oldest(struct queue *queue, struct node *node)
{
    struct node *oldest = queue->head;
    queue->head = oldest->next;
    free(oldest);
    node->next = NULL;
    queue->tail->next = node;
    queue->tail = node;
}
