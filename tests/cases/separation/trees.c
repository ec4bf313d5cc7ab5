// kbprove: shapes
#include <stdlib.h>

struct node { struct node *left, *right; int key; };

//@ requires tree(t);
void dispose(struct node *t)
{
    if (!t)
        return;
    dispose(t->left);
    dispose(t->right);
    free(t);
}

//@ requires tree(t);
void dispose_by_rotations(struct node *t)
{
    //@ loop invariant tree(t);
    while (t) {
        struct node *next = t->left;
        if (next) {
            t->left = next->right;
            next->right = t;
        } else {
            next = t->right;
            free(t);
        }
        t = next;
    }
}

/*@ requires \read(tree(t));
    ensures tree(\result); */
struct node *copy(const struct node *t)
{
    if (!t)
        return NULL;
    struct node *n = malloc(sizeof *n);
    if (!n)
        exit(1);
    *n = (struct node){copy(t->left), copy(t->right), t->key};
    return n;
}

/*@ requires tree(t);
    ensures tree(\result); */
struct node *insert(struct node *t, int key)
{
    if (!t) {
        t = calloc(1, sizeof *t);
        if (t)
            t->key = key;
    } else if (key < t->key)
        t->left = insert(t->left, key);
    else
        t->right = insert(t->right, key);
    return t;
}

/*@ requires \write(tree(t));
    ensures \write(tree(t)); */
void mirror(struct node *t)
{
    if (t) {
        struct node *left = t->left;
        mirror(left);
        mirror(t->right);
        t->left = t->right;
        t->right = left;
    }
}

//@ requires \read(tree(t));
int find(struct node *t, int key)
{
    //@ loop invariant tree(t);
    while (t && t->key != key)
        t = key < t->key ? t->left : t->right;
    return t != NULL;
}

/*@ requires tree(t);
    ensures tree(t); */
void clear_a_path(struct node *t, int key)
{
    //@ loop invariant tree(p) ** (tree(p) -* tree(t));
    for (struct node *p = t; p; p = key < 0 ? p->left : p->right)
        p->key = 0;
}

/*@ requires tree(t) ** *n |-> {.left = \null, .right = \null} && t != \null;
    ensures tree(t); */
void insert_in_a_loop(struct node *t, struct node *n)
{
    struct node *p = t;
    //@ loop invariant p != \null && tree(p) ** (tree(p) -* tree(t));
    for (;;) {
        struct node **link = n->key < p->key ? &p->left : &p->right;
        if (!*link) {
            *link = n;
            return;
        }
        p = *link;
    }
}

/*@ requires \write(*link |-> _) ** tree(*link) ** *n |-> {.left = \null, .right = \null};
    ensures \write(*link |-> _) ** tree(*link); */
void insert_at(struct node **link, struct node *n)
{
    if (!*link)
        *link = n;
    else
        insert_at(n->key < (*link)->key ? &(*link)->left : &(*link)->right, n);
}

//@ requires tree(t);
void dispose_half(struct node *t)
{
    if (t) {
        dispose(t->left);
        free(t);
    }
} // expect: refuted

//@ requires tree(t);
void dispose_too_soon(struct node *t)
{
    if (t) {
        dispose(t->left);
        free(t);
        dispose(t->right); // expect: refuted
    }
}

//@ requires tree(t); ensures tree(t);
void share(struct node *t) // expect: refuted
{
    if (t && !t->left)
        t->left = t->right;
}
