// kbprove: tree
// Two roots swap their left subtrees, which keep their old parents.

struct tree { struct tree *left, *right, *parent; };

/*@ requires a->parent == \null && b->parent == \null; */
void swap_left(struct tree *a, struct tree *b) // expect: refuted
{
    struct tree *moved = a->left;
    a->left = b->left;
    b->left = moved;
}
