// kbprove: none
// A pointer to one of a node's links is as good as the node.
struct tree { struct tree *left, *right; int key; };

struct tree **find(struct tree **link, int key) {
    while (*link) // expect: proved
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    return link;
}
struct tree **overshoot(struct tree **link, int key) {
    while (*link) { // never: proved
        struct tree *node = *link;
        if (!node->left)
            key++;
        link = key < node->key ? &node->left->right : &node->right;
    }
    return link;
}
struct tree **lose(struct tree **link, int key) {
    while (*link) // never: proved
        link = key < (*link)->key ? &(*link)->left : 0;
    return link;
}
