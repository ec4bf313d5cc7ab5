struct node { struct node *next, *prev; int key; };
