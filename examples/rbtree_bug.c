// kbprove: rbtree
// A node turns red without a look at its parent, which may be red too.

enum color { RED, BLACK };
struct tree { struct tree *left, *right, *parent; enum color color; };

/*@ requires \valid(n) && \valid(n->left) && \valid(n->right);
    requires n->left != n && n->right != n; */
void push_black_down(struct tree *n) // expect: refuted
{
    n->left->color = BLACK;
    n->right->color = BLACK;
    n->color = RED;
}
