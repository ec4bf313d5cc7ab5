// kbprove: rbtree
// The recolouring step of an insertion: a black node passes its blackness down to both children.
#include <stddef.h>

enum color { RED, BLACK };
struct tree { struct tree *left, *right, *parent; enum color color; };

/*@ requires \valid(n) && \valid(n->left) && \valid(n->right);
    requires n->left != n && n->right != n;
    requires n->parent == \null || n->parent->color == BLACK; */
void push_black_down(struct tree *n) // expect: proved
{
    n->left->color = BLACK;
    n->right->color = BLACK;
    n->color = RED;
}
