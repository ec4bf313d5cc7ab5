// kbprove: shapes
// A rotation keeps a tree a tree: no node is lost, and none is reached twice. `separation/` has more.

struct node { struct node *left, *right; };

/*@ requires tree(root);
    ensures tree(\result); */
struct node *rotate_right(struct node *root) // expect: proved
{
    if (!root || !root->left)
        return root;
    struct node *top = root->left;
    root->left = top->right;
    top->right = root;
    return top;
}
