// kbprove: none
// The parent still points at the child that has been freed.
// verdict: not VALID
#include <stdlib.h>
struct tree { struct tree *left, *right, *parent; };

void destroy(struct tree *node)
{
    while (node) {
        if (node->left) {
            node = node->left;
        } else if (node->right) {
            node = node->right;
        } else {
            struct tree *parent = node->parent;
            free(node);
            node = parent;
        }
    }
}
