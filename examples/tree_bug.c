// kbprove: tree
// Two nodes swap their left subtrees, which keep their old parents.

struct tree { struct tree *left, *right, *parent; };

void swap_left(struct tree *a, struct tree *b) // expect: refuted
{
    struct tree *moved = a->left;
    a->left = b->left;
    b->left = moved;
}
