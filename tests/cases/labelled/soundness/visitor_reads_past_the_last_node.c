// kbprove: none
// The loop ends where `next` is NULL, and its callee reads through that.
// verdict: not VALID
struct node { struct node *next; int key; };

static int is_rising(struct node *node) { return node->next->key > node->key; }

static int count_rises(struct node *node)
{
    int rises = 0;
    for (; node; node = node->next)
        rises += is_rising(node);
    return rises;
}

int rises(struct node *first) { return count_rises(first); }
