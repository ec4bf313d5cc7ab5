#ifndef CLAIMS_H
#define CLAIMS_H

struct node { struct node *next, *prev; int key; };

/*@ requires key > 0;
    assigns n->key; */
static inline void set_key(struct node *n, int key)
{
    n->key = key;
}

#endif
