// kbprove: tree
// Search trees with parent pointers.
#include <assert.h>
#include <stdlib.h>

struct node { struct node *left, *right, *parent; int key; };

struct node *leftmost(struct node *n)
{
    struct node *start = n;
    while (n->left)
        n = n->left;
    assert(n == start || n->parent->left == n); // expect: proved
    return n;
}

struct node *insert(struct node *root, int key) // expect: proved
{
    struct node *parent = NULL, **link = &root;
    while (*link) {
        parent = *link;
        link = key < parent->key ? &parent->left : &parent->right;
    }
    struct node *n = calloc(1, sizeof *n);
    if (!n)
        return root;
    n->key = key;
    n->parent = parent;
    *link = n;
    return root;
}

struct node *insert_orphan(struct node *root, int key) // expect: refuted
{
    struct node *parent = NULL;
    for (struct node *n = root; n; n = key < n->key ? n->left : n->right)
        parent = n;
    struct node *n = calloc(1, sizeof *n);
    if (!n || !parent)
        return n;
    if (key < parent->key)
        parent->left = n;
    else
        parent->right = n;
    return root;
}

struct node *successor(struct node *n)
{
    if (n->right)
        return leftmost(n->right);
    struct node *up = n->parent;
    while (up && n == up->right) {
        n = up;
        up = up->parent;
    }
    assert(n->parent == up); // expect: proved
    return up;
}

void mirror(struct node *n) // expect: proved
{
    if (!n)
        return;
    struct node *left = n->left;
    n->left = n->right;
    n->right = left;
    mirror(n->left);
    mirror(n->right);
}

/*@ assigns \nothing;
    ensures \result == \null || \result->key == key; */
struct node *search(struct node *n, int key) // expect: proved
{
    if (!n || n->key == key)
        return n;
    return search(key < n->key ? n->left : n->right, key);
}

void uses_search(struct node *root)
{
    struct node *a = search(root, 1), *b = search(root, 2);
    assert(!a || a != b); // expect: proved
    assert(a != b); // expect: refuted
}

int height(struct node *n)
{
    if (!n)
        return 0;
    int left = height(n->left), right = height(n->right);
    assert(!n->left || n->left->parent == n); // expect: proved
    return left > right ? left : right;
}
