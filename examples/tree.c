// kbprove: tree
// Binary trees with parent pointers.
#include <assert.h>
#include <stddef.h>

struct tree { struct tree *left, *right, *parent; };

// Different nodes share no child, since a child has one parent.
void children_differ(struct tree *a, struct tree *b) // expect: proved
{
    if (a != b && a->left != NULL)
        assert(a->left != b->left && a->left != b->right); // expect: proved
}

/*@ requires \detached(leaf) && leaf != at; */
void add_left(struct tree *at, struct tree *leaf) // expect: proved
{
    leaf->left = at->left;
    leaf->right = NULL;
    leaf->parent = at;
    if (leaf->left != NULL)
        leaf->left->parent = leaf;
    at->left = leaf;
}
