// kbprove: none
// Each loop frees what no other path of the function leads to.
// verdict: VALID
#include <stdlib.h>
struct node { struct node *next; int key; int *value; };
struct group { struct group *next; struct node *members; char *names[20]; };

static void free_all(struct node *node)
{
    while (node) {
        struct node *next = node->next;
        free(node->value);
        free(node);
        node = next;
    }
}

void free_tail(struct node *first)
{
    free_all(first->next);
    first->next = NULL;
    first->key = 0;
}

int free_one_count_other(struct node *old, struct node *kept)
{
    int count = 0;
    free_all(old);
    for (; kept; kept = kept->next)
        count = kept->key;
    return count;
}

void free_groups(struct group *group)
{
    while (group) {
        struct group *next = group->next;
        free_all(group->members);
        free(group);
        group = next;
    }
}

void move_keys(struct node *from, struct node *to)
{
    for (; from && to; from = from->next, to = to->next) {
        *to->value = from->key;
        free(from->value);
    }
}
