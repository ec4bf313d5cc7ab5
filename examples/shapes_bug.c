// kbprove: shapes
// The old root takes the wrong subtree, which then has two parents.

struct node { struct node *left, *right; };

/*@ requires tree(root);
    ensures tree(\result); */
struct node *rotate_right(struct node *root) // expect: refuted
{
    if (!root || !root->left)
        return root;
    struct node *top = root->left;
    root->left = top->left;
    top->right = root;
    return top;
}
